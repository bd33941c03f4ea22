"""What the terminal shows for `whiten`."""

from ngca_cli.reports.layout import SHOWN, Part, line, table
from ngca_cli.reports.wording import counted, first_of
from ngca_cli.results.whiten_result import WhitenResult


def summarize(result: WhitenResult) -> list[Part]:
    values = result.eigenvalues
    verdict = (
        f"Whitened {counted(len(result.input.columns), 'column')} by {result.parameters['method']}: rank "
        f"{result.input.rank}, condition number {values[0] / values[-1]:.3g}."
    )
    shares = values / values.sum()
    shown = [k for k in range(len(values)) if k < SHOWN or k >= len(values) - 3]
    rows = ([str(k + 1), f"{values[k]:.6g}", f"{shares[k]:.1%}", f"{shares[: k + 1].sum():.1%}"] for k in shown)
    title = f"Eigenvalues of the {result.eigenvalues_of} matrix{first_of(len(shown), len(values))}"
    return [line(verdict, "bold"), *table(title, [">#", ">eigenvalue", ">share", ">cumulative"], rows)]
