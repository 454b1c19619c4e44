package main

import "slices"

// pageTables are those of README.md and docs/performance.md.
func pageTables() []pageTable {
	const (
		dense      = "(policy|ranker|image|wide)"
		oneAndMany = "(1|256)"
		query      = "minilm/1 of 12"
		paragraphs = "minilm/8 of 40 to 256"
	)
	row := func(label, suites, cases string) pageRow { return pageRow{label: label, suites: suites, cases: cases} }
	perModel := func(suite, sizes string, models ...string) (rows []pageRow) {
		for _, m := range models {
			rows = append(rows, row(m, suite, m+"/"+sizes))
		}
		return rows
	}
	worst := func(label, suites, cases, ours string, others ...string) pageRow {
		return pageRow{label, suites, cases, lowest(ours, others...)}
	}
	runtime, goPeers := []string{runtimeName, paddedName}, []string{simdName, gonumName, vekName}
	ourTime := timeOf("Our time", ourName)
	return []pageTable{
		onBoth("summary", "Workload", nil, []column{span("`float32`", ourName, runtime...), span("Int16", int16Name, runtime...)},
			row("Four dense networks, one row", "workloads|quantized", dense+"/1"),
			row("The same, 256 rows", "workloads|quantized", dense+"/256"),
			row("all-MiniLM-L6-v2, a query of 12 tokens", "sequences", query),
			row("The same, 8 paragraphs", "sequences", paragraphs),
			row("Silero's voice detector, one chunk", "signals", "silero.*"),
			row("Two LSTM layers, 32 rows", "signals", "lstm-2x128-120/32")),
		onBoth("workloads", "One row, 256 rows", []column{ourTime},
			[]column{ratio("ONNX Runtime", ourName, runtimeName), ratio(simdName, ourName, simdName)},
			perModel("workloads", oneAndMany, "tiny", "policy", "ranker", "image", "wide")...),
		onBoth("quantized", "One row, 256 rows", nil,
			[]column{ratio("Int16", int16Name, ourName), ratio("Int8", int8Name, ourName), ratio("Against its int8", int8Name, runtimeInt8Name)},
			perModel("quantized", oneAndMany, "policy", "ranker", "image", "wide", "retrieval")...),
		{
			marker: "errors", subject: "Error",
			avx512: []column{errorOf("Int16", int16Name), errorOf("Int8", int8Name), errorOf("Its int8", runtimeInt8Name)},
			avx2:   []column{errorOf("Its int8 on AVX2", runtimeInt8Name)},
			rows:   perModel("quantized", ".*", "policy", "ranker", "image", "wide", "retrieval"),
		},
		onBoth("sequences", "Model", []column{ourTime},
			[]column{ratio("`float32`", ourName, runtime...), ratio("Int16", int16Name, runtime...), ratio("Int8", int8Name, runtime...)},
			row("minilm, a query of 12 tokens", "sequences", query),
			row("minilm, 8 paragraphs", "sequences", paragraphs),
			row("history, 256 rows", "sequences", "history/256"),
			row("bag, 256 rows", "sequences", "bag/256"),
			row("silero", "signals", "silero-op15/1"),
			row("magika", "signals", "magika/1"),
			row("lstm-256-step", "signals", "lstm-256-step/1"),
			row("lstm-2x128-120, 32 rows", "signals", "lstm-2x128-120/32")),
		onBoth("recommenders", "One row, 256 rows", []column{timeOf("Our time", fieldsName)}, []column{ratio("ONNX Runtime", fieldsName, runtimeName)},
			append(perModel("recommenders", oneAndMany, "deepfm", "dlrm", "retrieval"), row("one-user, 500 rows", "recommenders", "one-user/500"))...),
		onBoth("threads", "One row, 256 rows", []column{ratio("Our one thread", ourName, oneThreadName)}, []column{ratio("ONNX Runtime", ourName, runtimeName)},
			perModel("threads", oneAndMany, "ranker", "wide")...),
		{marker: "lowest", subject: "Races", avx512: []column{{heading: "AVX-512"}}, avx2: []column{{heading: "AVX2"}}, rows: []pageRow{
			worst("Small networks, sequences and signals", "workloads|sequences|signals", ".*", ourName, runtime...),
			worst("Odd shapes and batch sizes", "shapes|batches", ".*", ourName, runtimeName),
			worst("Operators other than layers", "operators", ".*", fieldsName, runtimeName),
			worst("Odd shapes, against the fastest Go library", "shapes", ".*", ourName, goPeers...),
			worst("Int8 against its int8", "quantized|sequences", ".*", int8Name, runtimeInt8Name),
			worst("A file that it has quantised, run by both", "sequences", ".*", quantizedFileName, runtimeInt8Name),
			worst("Recommenders through `Run`, which gets a shared input in every row", "recommenders", ".*", ourName, runtimeName),
			worst("Small networks on two threads", "threads", ".*", ourName, runtimeName),
			worst("Sequences on two threads", "sequences-threads", ".*", ourName, runtime...),
			worst("`dot.Product` up to 100 elements, against the fastest Go library", "product", `(\d\d?|100)/.*`, ourName, goPeers...),
			worst("Longer products", "product", `(128|256|\d{4,})/.*`, ourName, goPeers...),
		}},
	}
}

// onBoth makes a table with some columns for AVX-512 alone, and then the same ones for each kind of CPU.
func onBoth(marker, subject string, once, twice []column, rows ...pageRow) pageTable {
	t := pageTable{marker: marker, subject: subject, avx512: slices.Concat(once, twice), avx2: slices.Clone(twice), rows: rows}
	t.avx512[0].heading = "AVX-512: " + t.avx512[0].heading
	t.avx2[0].heading = "AVX2: " + t.avx2[0].heading
	return t
}
