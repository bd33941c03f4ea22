"""`ngca_cli.gaussian_test`"""

from ngca_cli.analyses import gaussian as analysis
from ngca_cli.api.binding import public
from ngca_cli.options.gaussian_options import GaussianOptions

gaussian_test = public(GaussianOptions, analysis.gaussian_test)
