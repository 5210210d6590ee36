package core

func (p *Parts) startControllers() {}
