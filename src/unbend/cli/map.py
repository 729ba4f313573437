"""`unbend map`: a file in, coordinates and a picture out."""

from dataclasses import replace

from unbend.cli import options
from unbend.cli.cluster import ClusterOptions
from unbend.cli.reading import ColumnOptions, read_tables
from unbend.cli.running import Run, supervise
from unbend.cli.settings import MethodRequest, gather_params


def map_command(
    source: options.Source,
    method: options.MethodName = None,
    params: options.Params = None,
    output: options.Output = None,
    plot: options.Plot = None,
    model: options.Model = None,
    reference: options.ReferenceModel = None,
    explain: options.Explain = False,
    classes: options.Classes = None,
    profiles: options.Profiles = None,
    kind: options.Kind = None,
    similarity: options.Similarity = None,
    id: options.Id = None,
    color: options.Color = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    labels: options.Labels = None,
    transform: options.Transform = None,
    scale: options.Scale = None,
    metric: options.Metric = None,
    dims: options.Dims = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    device: options.Device = None,
    cluster: options.Cluster = None,
    worker_memory: options.WorkerMemory = None,
    sample: options.Sample = None,
    quiet: options.Quiet = False,
) -> None:
    """Map a table, a matrix, a network or curves, so that similar rows lie close together."""
    shorthands = {
        "metric": metric,
        "n_components": dims,
        "random_state": seed,
        "n_jobs": jobs,
        "device": device,
    }
    of_columns = ColumnOptions(kind, similarity, id, color, columns, exclude, transform, scale)
    of_cluster = ClusterOptions(cluster, jobs, worker_memory, sample)
    in_memory_only = {
        "plot": plot,
        "labels": labels,
        "reference": reference,
        "explain": explain,
        "classes": classes,
        "profiles": profiles,
    }

    def work(run: Run) -> None:
        (in_parts if of_cluster.is_needed_for(source, **in_memory_only) else in_memory)(run)

    def in_parts(run: Run) -> None:
        from unbend.cli.in_parts import map_in_parts

        request = MethodRequest(method, gather_params(params or [], shorthands))
        request.check(kind)
        map_in_parts(run, source, output, of_cluster, request, of_columns, model)

    def in_memory(run: Run) -> None:
        # These are slow to import, so they wait until `--help` is past and Ctrl-C is handled.
        from unbend.cli import summary, writing
        from unbend.cli.classes import find_classes, parse_classes, profile_frame
        from unbend.cli.mapping import make_map
        from unbend.cli.references import Reference

        writing.check_destinations(
            [source, labels, reference], plot=plot, coordinates=output, table=profiles, model=model
        )
        earlier = Reference.load(reference) if reference else None
        request = MethodRequest(method, gather_params(params or [], shorthands))
        request = earlier.fill_in(request) if earlier else request
        request.check(kind)
        n_classes = parse_classes(classes, profiles is not None)

        with run.progress():
            tables = read_tables(source, labels, earlier.preparation if earlier else None)
            if earlier:
                preparing, data = earlier.interpret(*tables, of_columns, request.metric)
            else:
                preparing = of_columns.settings(request.metric)
                data = preparing.interpret(*tables)
            writing.check_room(output, data)
            made = make_map(run, preparing, data, request, earlier)
            if model:
                preparation = replace(made.preparation, signposts=made.signposts())
                writing.draft_model(run, preparation, made.fitted, model)
            if n_classes:
                made.classes = find_classes(run, made.fitted, made.observed, n_classes)
            if made.classes and profiles:
                writing.draft(run, profile_frame(data, made.observed, made.classes), profiles)
            if explain:
                made.explanation = summary.explain_columns(data, made.observed, made.embedding)
                run.say(summary.best_explanations(made.explanation))
            if plot:
                from unbend.cli.drawing import draw_map

                draw_map(run, plot, made)
            verdict = None if quiet else summary.faithfulness(made.fitted, made.observed.values)
        writing.publish_map(run, source, output, data, made.observed, made.embedding, made.extras())
        run.say(f"Faithfulness: {verdict}.")

    supervise(work, quiet)
