package minikube

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// manifests has a file for each add-on that is simulated.
//
//go:embed addons/*.yaml
var manifests embed.FS

// builtIn add-ons are part of the cluster, and are always enabled.
var builtIn = []string{"default-storageclass", "storage-provisioner"}

func simulatedAddons() (names []string) {
	files, _ := fs.Glob(manifests, "addons/*.yaml")
	for _, file := range files {
		names = append(names, strings.TrimSuffix(strings.TrimPrefix(file, "addons/"), ".yaml"))
	}
	return slices.Sorted(slices.Values(append(names, builtIn...)))
}

func (m *minikube) addonsCommand() *cobra.Command {
	setter := func(verb string, enable bool) *cobra.Command {
		return &cobra.Command{
			Use: verb + " ADDON", Short: "Enable or disable an add-on", Args: cobra.ExactArgs(1), ValidArgs: simulatedAddons(),
			RunE: m.whenRunning(func(_ string, args []string) error { return m.setAddon(args[0], enable) }),
		}
	}
	command := &cobra.Command{Use: "addons", Short: "List, enable and disable add-ons"}
	command.AddCommand(setter("enable", true), setter("disable", false), notSimulated("configure"), notSimulated("open"),
		&cobra.Command{Use: "list", Short: "List the add-ons that are simulated", RunE: m.whenRunning(m.listAddons)})
	return command
}

func (m *minikube) listAddons(string, []string) error {
	table := m.table("ADDON NAME", "PROFILE", "STATUS")
	for _, name := range simulatedAddons() {
		status := "enabled"
		if manifest, err := manifests.ReadFile("addons/" + name + ".yaml"); err == nil {
			if err := m.kubectl(manifest, "get"); err != nil {
				status = "disabled"
			}
		}
		table.row(name, m.profile, status)
	}
	_ = table.Flush()
	m.say("* minikube's other add-ons are not simulated.")
	return nil
}

func (m *minikube) setAddon(name string, enable bool) error {
	manifest, err := manifests.ReadFile("addons/" + name + ".yaml")
	switch {
	case slices.Contains(builtIn, name) && !enable:
		return fmt.Errorf("disabling the '%s' addon is not simulated", name)
	case slices.Contains(builtIn, name):
	case err != nil:
		return fmt.Errorf("the '%s' addon is not simulated; these are: %s", name, strings.Join(simulatedAddons(), ", "))
	case !enable:
		if err := m.kubectl(manifest, "delete", "--ignore-not-found"); err != nil {
			return err
		}
		m.say("* The '%s' addon is disabled", name)
		return nil
	default:
		if err := m.kubectl(manifest, "apply"); err != nil {
			return err
		}
		if err := m.cluster.Settle(m.ctx); err != nil {
			return err
		}
	}
	m.say("* The '%s' addon is enabled", name)
	return nil
}
