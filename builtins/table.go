package builtins

// table lists the builtins in the order of the reference page.
func table() []Builtin {
	return []Builtin{
		nowBuiltin, sleepBuiltin, settleBuiltin,
	}
}
