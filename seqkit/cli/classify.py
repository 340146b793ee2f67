"""`seqkit classify`: train and apply support and relevance vector machines."""

from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from seqkit import defaults
from seqkit.cli.arguments import NewModel
from seqkit.cli.common import Json, MaxSkipped, Seed, group, is_stdout, numbers, one_stdout, report
from seqkit.cli.sheet_options import Header, LabelColumn
from seqkit.errors import MAX_SKIPPED, Tally, log
from seqkit.io.guard import check_output, check_outputs

app = group("Train and apply support and relevance vector machines.")

Data = Annotated[str, typer.Argument(metavar="DATA", help="A CSV file, or a table of vectors or matrices.")]
Features = Annotated[
    str | None, typer.Option(metavar="LIST", help="CSV: the features, by name or from 1, e.g. F1,F2 or 4-13.")
]
Labels = Annotated[
    str | None, typer.Option(metavar="FILE", help="Table: each key with its class, or with one for each row.")
]


@app.command()
def train(
    data: Data,
    out: NewModel,
    columns: Features = None,
    label_column: LabelColumn = None,
    group_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="CSV: speakers or the like, to hold out together.")
    ] = None,
    header: Header = None,
    labels: Labels = None,
    groups: Annotated[str | None, typer.Option(metavar="FILE", help="Table: each key's group, as in utt2spk.")] = None,
    negatives: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="TABLE LABELS", help="Table: more examples, each with a class that it is not of."),
    ] = None,
    method: Annotated[Literal["svm", "rvm"], typer.Option(help="Support or relevance vectors.")] = "svm",
    scheme: Annotated[
        Literal["one-against-all", "one-against-one"], typer.Option(help="A machine for each class, or each pair.")
    ] = "one-against-all",
    kernel: Annotated[Literal["rbf", "poly"], typer.Option(help="Gaussian or polynomial.")] = "rbf",
    cost: Annotated[
        str, typer.Option(metavar="C,...", help="The SVM's C; of several, the best is chosen.")
    ] = f"{defaults.SVM_COST:g}",
    gamma: Annotated[
        str | None, typer.Option(metavar="G,...", help="The kernel's scale, likewise. [default: 1 / dimensions]")
    ] = None,
    degree: Annotated[int, typer.Option(help="The polynomial's degree.")] = defaults.DEGREE,
    coef0: Annotated[float, typer.Option(help="The polynomial's constant.")] = defaults.COEF0,
    standardise: Annotated[bool, typer.Option(help="Give each feature mean 0 and variance 1.")] = True,
    sample: Annotated[
        int | None,
        typer.Option(min=0, help="Most examples on each side of a machine; 0 for all. [default: 3000; approximate: 0]"),
    ] = None,
    landmarks: Annotated[
        int | None, typer.Option(help="Approximate an SVM with so many vectors; for an RVM, its candidates.")
    ] = None,
    penalty: Annotated[
        float, typer.Option(min=0, max=1000, help="RVM: the log evidence that each vector must add; 1 keeps fewer.")
    ] = 0.0,
    folds: Annotated[
        int, typer.Option(min=2, max=1000, help="Parts of the data in cross-validation.")
    ] = defaults.FOLDS,
    seed: Seed = 0,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    as_json: Json = False,
) -> None:
    """Train a classifier. Cross-validation chooses among the settings, and fits an SVM's posteriors.

    Example: seqkit classify train --columns F1,F2,F3 --label-column vowel --cost 1,10,100 vowels.csv vowels.mdl
    """
    from seqkit.classifiers import inputs, training
    from seqkit.classifiers.machines import Settings
    from seqkit.classifiers.model import write_classifier
    from seqkit.similarity.vectors import Kernel

    check_output(out)
    scales: Sequence[float | None] = numbers(gamma, float, "--gamma") or [None]
    kernels = [Kernel(kernel, g, degree, coef0) for g in scales]
    costs = (method == "svm" and numbers(cost, float, "--cost")) or [defaults.SVM_COST]
    paired = scheme == "one-against-one"
    choices = [Settings(method, paired, k, c, standardise, sample, landmarks, penalty) for k in kernels for c in costs]
    sheet, layout = inputs.Columns(columns, label_column, group_column, header), None
    if _is_table(data, sheet, labels, groups, negatives):
        if not labels:
            raise typer.BadParameter("a table needs --labels FILE, with each key and its class")
        known = inputs.read_training_table(data, labels, groups, Tally(max_skipped))
        wrong = inputs.read_training_table(*negatives, groups, Tally(max_skipped)) if negatives else None
    else:
        (known, layout), wrong = inputs.read_training_sheet(data, sheet), None
    model = training.train(inputs.as_examples(known, wrong), choices, folds=folds, seed=seed)
    figures = {"classes": len(model.classes), "dimensions": len(model.mean), **model.notes}
    model.notes.update({"columns": layout} if layout else {})
    write_classifier(out, model)
    if out != "-":
        report(figures, as_json)


@app.command()
def predict(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="From `seqkit classify train`.")],
    data: Data,
    out: Annotated[
        str | None, typer.Argument(metavar="OUT", help="The classes. [default: standard output, unless scoring]")
    ] = None,
    columns: Features = None,
    label_column: LabelColumn = None,
    header: Header = None,
    labels: Labels = None,
    posteriors: Annotated[str | None, typer.Option(metavar="FILE", help="Write each class's probability.")] = None,
    decisions: Annotated[str | None, typer.Option(metavar="FILE", help="Write each machine's decision value.")] = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    as_json: Json = False,
) -> None:
    """Classify examples. Given their true classes, by --label-column or --labels, report the error rate.

    Example: seqkit classify predict --posteriors posteriors.csv vowels.mdl new.csv classes.txt
    """
    from seqkit.classifiers import inputs, prediction
    from seqkit.classifiers.model import read_classifier

    check_outputs(out, posteriors, decisions)
    printing = any(map(is_stdout, (out, posteriors, decisions)))
    scoring = bool(label_column or labels)
    one_stdout(out, posteriors, decisions, as_json=as_json)
    if as_json and not scoring:
        raise typer.BadParameter("--json reports the error rate, which needs --label-column or --labels")
    outputs = prediction.Outputs(out or (None if scoring or printing else "-"), posteriors, decisions)
    sheet = inputs.Columns(columns, label_column, None, header)
    if _is_table(data, sheet, labels):
        examples, wrong = prediction.classify_table(read_classifier(model), data, labels, outputs, Tally(max_skipped))
    else:
        examples, wrong = prediction.classify_sheet(read_classifier(model), data, sheet, outputs)
    if scoring:
        text = f"{100 * wrong / examples:.2f} % wrong ({wrong} of {examples})"
        if printing:
            log.info("%s", text)
        else:
            report({"examples": examples, "wrong": wrong, "error": 100 * wrong / examples}, as_json, text)


def _is_table(data: str, sheet_options: tuple, *table_options: object) -> bool:
    from seqkit.classifiers.inputs import is_table

    if is_table(data) and any(option is not None for option in sheet_options):
        raise typer.BadParameter(f"{data} is a table, but the options about columns are for a CSV file; use --labels")
    if not is_table(data) and any(table_options):
        raise typer.BadParameter(f"{data} is read as CSV, so use --label-column; for an archive, write ark:{data}")
    return is_table(data)
