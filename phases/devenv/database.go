package devenv

import (
	"context"

	"teddy/phases"
)

func (w *Workspace) createDatabase(ctx context.Context, spec Spec) error {
	db, repo, name := spec.Overlay.Database, w.FindRepo(""), w.Var(varDatabase)
	newStep := func(action, command string) Step {
		return w.newStep(spec, "database "+action, command, repo, "database")
	}
	exists, err := w.runQuietly(ctx, newStep("exists", db.Exists))
	switch {
	case err != nil:
		return err
	case exists.OK() && w.Database == nil:
		return phases.Refuse(spec.locateKey("database"), phases.CodeDatabaseTaken,
			"the database %s exists, and this workspace did not create it; drop or rename it", name).
			WithNext(phases.OpProvisionWorkspace.Action(w.Ticket))
	case exists.OK() && w.Imported:
		return nil
	case exists.OK(): // the import was interrupted
		if err := w.Run(ctx, newStep("drop", db.Drop)); err != nil {
			return err
		}
	}
	previous := w.Database
	w.Database, w.Imported = &CleanupCommand{name, repo.Root(), db.Drop}, false
	if err := w.save(); err != nil {
		return err
	}
	if err := w.Run(ctx, newStep("create", db.Create)); err != nil {
		if phases.AsRefusal(err) != nil {
			// Creation may have failed because a database that teddy does not own has the same name.
			w.Database = previous
		}
		return err
	}
	for _, command := range db.Import {
		if err := w.Run(ctx, newStep("import", command)); err != nil {
			return err
		}
	}
	w.Imported = true
	return w.save()
}

func (w *Workspace) dropDatabase(ctx context.Context, options TeardownOptions) error {
	if w.Database == nil {
		return nil
	}
	if options.Spec != nil {
		if err := w.startServices(ctx, *options.Spec); err != nil {
			return err
		}
	}
	if err := w.runCleanup(ctx, "database drop", *w.Database, options.Timeout); err != nil {
		return err
	}
	w.Database, w.Imported = nil, false
	return w.save()
}
