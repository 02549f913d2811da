# shellcheck shell=bash
# Puts the built programs and the unpacked stock ones on the path.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "$TOP" && realpath -m "${BUILD:-build}")
PEERS=$TOP/build/peers

PATH=$BUILD/bin:$BUILD/tests/tools:$PEERS/usr/sbin:$PEERS/usr/bin:$PATH:/usr/sbin:/sbin
export LD_LIBRARY_PATH=$PEERS/usr/lib/$HOSTTYPE-linux-gnu:$PEERS/lib/$HOSTTYPE-linux-gnu:$PEERS/usr/lib

# needs PACKAGE...: makes the programs of these Debian packages available.
needs() {
	"$TOP/tests/support/packages" unpack "$@" || return
	# For scripts such as ibswitches, which do not look on the path.
	[[ ! -e $PEERS/usr/sbin/ibnetdiscover ]] || export IBPATH=$PEERS/usr/sbin
}
