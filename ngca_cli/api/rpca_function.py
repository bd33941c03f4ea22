"""`ngca_cli.rpca`"""

from ngca_cli.analyses import rpca as analysis
from ngca_cli.api.binding import public
from ngca_cli.options.rpca_options import RpcaOptions

rpca = public(RpcaOptions, analysis.rpca)
