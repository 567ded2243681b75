"""What every report ends with: its software and its references."""

import platform
from importlib.metadata import version

from imbforest_core import __version__
from imbforest_core.report.document.blocks import Document

_LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "numba", "matplotlib")
_REFERENCES = {
    "Angelopoulos et al., 2021": (
        "Angelopoulos AN, Bates S, Candès EJ, Jordan MI, Lei L. Learn then Test: calibrating "
        "predictive algorithms to achieve risk control. arXiv:2110.01052, 2021."
    ),
    "Bates et al., 2023": (
        "Bates S, Hastie T, Tibshirani R. Cross-validation: what does it estimate and how well "
        "does it do it? Journal of the American Statistical Association, 2023."
    ),
    "Chen, Liaw and Breiman": (
        "Chen C, Liaw A, Breiman L. Using random forest to learn imbalanced data. Technical report "
        "666, Department of Statistics, University of California, Berkeley, 2004."
    ),
    "Collins et al., 2024": (
        "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance for "
        "reporting clinical prediction models that use regression or machine learning methods. "
        "BMJ 2024;385:e078378."
    ),
    "Brien and Ishwaran": (
        "O'Brien R, Ishwaran H. A random forests quantile classifier for class imbalanced data. "
        "Pattern Recognition 2019;90:232–249."
    ),
    "Harrell, 2015": "Harrell FE. Regression Modeling Strategies. 2nd edition. Springer, 2015.",
    "Higgins et al., 2009": (
        "Higgins JPT, Thompson SG, Spiegelhalter DJ. A re-evaluation of random-effects "
        "meta-analysis. Journal of the Royal Statistical Society A 2009;172:137–159."
    ),
    "Riley and Collins, 2023": (
        "Riley RD, Collins GS. Stability of clinical prediction models developed using statistical "
        "or machine learning methods. Biometrical Journal 2023;65:2200302."
    ),
    "Riley et al., 2020": (
        "Riley RD, Ensor J, Snell KIE, et al. Calculating the sample size required for developing "
        "a clinical prediction model. BMJ 2020;368:m441."
    ),
    "Riley et al., 2021": (
        "Riley RD, Debray TPA, Collins GS, et al. Minimum sample size for external validation of "
        "a clinical prediction model with a binary outcome. Statistics in Medicine "
        "2021;40:4230–4251."
    ),
    "Safi and Gul": (
        "Safi SK, Gul S. An enhanced tree ensemble for classification in the presence of extreme "
        "class imbalance. Mathematics 2024;12:3243."
    ),
    "Tong et al., 2018": (
        "Tong X, Feng Y, Li JJ. Neyman-Pearson classification algorithms and NP receiver "
        "operating characteristics. Science Advances 2018;4:eaao1659."
    ),
    "Vickers and Elkin, 2006": (
        "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction "
        "models. Medical Decision Making 2006;26:565–574."
    ),
    "Yang and Dalton": (
        "Yang D, Dalton JE. A unified approach to measuring the effect size between two groups "
        "using SAS. SAS Global Forum 2012, paper 335-2012."
    ),
    "Zou and Donner, 2008": (
        "Zou GY, Donner A. Construction of confidence limits about effect measures: a general "
        "approach. Statistics in Medicine 2008;27:1693–1702."
    ),
}


def add_software(document: Document, facts: dict[str, str]) -> None:
    libraries = (f"{name} {version(name)}" for name in _LIBRARIES)
    software = [f"ImbForest {__version__}", f"Python {platform.python_version()}", *libraries]
    document.heading("Software")
    document.facts({"Versions": ", ".join(software)} | facts, "software")


def add_references(document: Document) -> None:
    """Those that the text so far cites. Any other is given in full where it is cited."""
    if cited := [reference for mark, reference in _REFERENCES.items() if document.says(mark)]:
        document.heading("References")
        document.bullets(cited)
