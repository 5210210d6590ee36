package builtins

// table lists the builtins in the order of the reference page.
func table() []Builtin {
	return []Builtin{
		applyBuiltin, createBuiltin, getBuiltin, describeBuiltin, deleteBuiltin, labelBuiltin, annotateBuiltin,
		patchBuiltin, editBuiltin, scaleBuiltin, setImageBuiltin, runBuiltin, exposeBuiltin, watchBuiltin, eventsBuiltin,

		rolloutStatusBuiltin, rolloutHistoryBuiltin, rolloutUndoBuiltin, rolloutRestartBuiltin, rolloutPauseBuiltin,
		rolloutResumeBuiltin,

		nowBuiltin, sleepBuiltin, settleBuiltin, waitBuiltin, eventuallyBuiltin, alwaysBuiltin,

		clusterBuiltin, addNodeBuiltin, taintBuiltin, cordonBuiltin, uncordonBuiltin, drainBuiltin, stopNodeBuiltin, startNodeBuiltin,

		imageBuiltin, logsBuiltin, execBuiltin, curlBuiltin,

		assertEqBuiltin, assertNeBuiltin, assertTrueBuiltin, assertLtBuiltin, assertContainsBuiltin, assertMatchesBuiltin,
		assertFailsBuiltin, catchBuiltin, whyBuiltin, treeBuiltin, timelineBuiltin, stepBuiltin, helpBuiltin,

		yamlEncodeBuiltin, yamlDecodeBuiltin, yamlDecodeAllBuiltin,
	}
}
