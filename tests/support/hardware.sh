# shellcheck shell=bash
# For tests of hardware mode. They ask the gsad at HARDWARE_SOCKET, or else the usual one.

hardware_status() {
	GSAD_SOCKET=${HARDWARE_SOCKET:-$GSAD_SOCKET} gsactl status --json | jq -r "$1"
}

# port_status PORT FILTER: whether the port carries MADs or not.
port_status() {
	hardware_status "(.ports + .other_ports)[] | select(.name == \"$1\") | $2"
}

# class_status PORT CLASS: "true" or "false", and the reason.
class_status() {
	port_status "$1" ".classes[] | select(.class == \"$2\") | \"\(.served) \(.reason)\""
}

served_ports() {
	hardware_status '[.ports[].name] | sort | join(" ")'
}

# configure LINE...: writes gsa.conf.
configure() {
	printf '%s\n' "$@" >gsa.conf
}
