"""Help that names an argument as a manual would, without the braces and Python types that Typer adds."""

from typing import Any

from typer.core import TyperArgument, TyperCommand


def _name(argument: Any) -> str:
    return f"{argument.metavar}{'...' * (argument.nargs == -1)}"


class PlainCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_name(one) for one in self.params if isinstance(one, TyperArgument))]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters = self.get_params(ctx)
        with formatter.section("Arguments"):
            formatter.write_dl([(_name(one), one.help) for one in parameters if isinstance(one, TyperArgument)])
        with formatter.section("Options"):
            formatter.write_dl([one.get_help_record(ctx) for one in parameters if not isinstance(one, TyperArgument)])
