# shellcheck shell=bash
# The part of tests/bench/run that sets kernel adapters beside soft-RoCE, in one guest.

bench_kernel() {
	local name value

	GSAD_BUILD=$BUILD "$TOP/guest/run" --cpus 2 "$TOP/tests/bench/kernel-in-guest" "$ROUNDS" >guest.out
	while read -r name value; do
		sample "$name" echo "$value"
	done <guest.out
	compare 'Kernel adapters, emulated: RDMA writes of 64 KiB' gsad_writes soft-RoCE roce_writes MB/s
	compare 'The same guest: an RC round trip' gsad_round_trip soft-RoCE roce_round_trip us
	bound 'The same guest: adding 64 kernel adapters' "$(median adding)" s
}
