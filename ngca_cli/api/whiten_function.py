"""`ngca_cli.whiten`"""

from ngca_cli.analyses import whiten as analysis
from ngca_cli.api.binding import public
from ngca_cli.options.whiten_options import WhitenOptions

whiten = public(WhitenOptions, analysis.whiten)
