"""An Alpine full of network tools. Bash takes the place of its zsh."""

load("_common.star", "tools")

programs = tools("ab bash conntrack curl dig drill ethtool git grpcurl host iperf iperf3 iptables ipvsadm jq mtr nmap")
programs.update(tools("openssl socat ss ssh strace tcpdump tshark vim httpd telnet"))
programs["/bin/zsh"] = lambda process: process.exec(["bash"] + process.args[1:])
programs["/bin/bash"] = None

image("*/nicolaka/netshoot", like = "alpine", workdir = "/root", command = ["zsh"], programs = programs)
