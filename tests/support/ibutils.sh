# shellcheck shell=bash
# Debian's ibdiagnet, from where it was unpacked.

# run_ibdiagnet ARGUMENT...: leaves its files here. It may crash when it comes to credit loops.
run_ibdiagnet() {
	TCLLIBPATH=$PEERS/usr/lib/$HOSTTYPE-linux-gnu TCL_LIBRARY=$PEERS/usr/share/tcltk/tcl8.6 \
		gsactl exec -- ibis -o . "$@" >ibdiagnet.out 2>&1 \
		<<<$'set argv0 ibdiagnet\npackage require ibdiagnet' || true
	grep -q 'Checking credit loops\|STAGE' ibdiagnet.out || fail "ibdiagnet failed:" "$(<ibdiagnet.out)"
}
