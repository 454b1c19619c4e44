module github.com/fastforward/fastforward/bench/peers/text/side

go 1.26.0
