# shellcheck shell=bash
# Debian's ibdiagnet, from where it was unpacked.

# run_ibdiagnet -r [OPTION...]: leaves its files here. It may crash when it comes to credit loops.
run_ibdiagnet() {
	# The braces keep the shell from announcing the crash.
	{
		TCLLIBPATH=$PEERS/usr/lib/$HOSTTYPE-linux-gnu TCL_LIBRARY=$PEERS/usr/share/tcltk/tcl8.6 \
			gsactl exec -- ibis -o . "$@" >ibdiagnet.out 2>&1 \
			<<<$'set argv0 ibdiagnet\npackage require ibdiagnet'
	} 2>/dev/null || true
	grep -q 'Checking credit loops' ibdiagnet.out ||
		fail "ibdiagnet failed:" "$(<ibdiagnet.out)"
}
