"""The fitted numbers of the answer decision, as `calibration/fit_answers.py` prints them."""

CHOICE = {
    "relevance": 2.23,
    "search_score": 2.62,
    "holds_span": 1.18,
    "span_belief": 1.64,
    "lacks_anchor": -1.71,
    "shows_how": 1.32,
}
COVERAGE = {
    "bias": -0.25,
    "size": 0.19,
    "relevance_if_large": 0.89,
    "relevance_if_small": 0.57,
    "likeness_if_small": 0.18,
    "reworded_if_small": 1.87,
    "likeness_if_reworded": 4.33,
    "span_margin": 1.45,
    "holds_span": 1.62,
    "is_row": 1.64,
    "worst_lack": -2.27,
    "lacks_anchor": -2.29,
}
ANSWERED_FROM = 0.58
UNCERTAIN_FROM = 0.13
