"""The items of TRIPOD+AI (Collins et al., 2024) in our own words, and how much of each is given."""

from typing import NamedTuple

from imbforest_core.report.document.blocks import Document

IN_FULL, IN_PART, NOT_GIVEN = "In full", "In part", "Not given"


class Item(NamedTuple):
    number: str
    subject: str
    topics: str
    """Those of a Document that bear on it, with commas between."""
    left: str
    """What the authors must write even so. Only an item with none is ever given in full."""
    otherwise: str = ""
    """What they must write if the report has none of its topics."""


_NO_CENTRES = "Not analysed. Say whether there were centres."
_NO_UPDATE = "Any updating that you did, and its results; or that there was none."
ITEMS = (
    Item("1, 2", "Title and abstract", "summary", "Name the population; write the abstract."),
    Item(
        "3, 4",
        "Background and aims",
        "",
        "The need, the users, other models, known inequalities, your aims.",
    ),
    Item(
        "5",
        "Source of the data",
        "data",
        "The design, why these data, whom they represent, and their dates.",
    ),
    Item(
        "6",
        "Participants",
        "data",
        "The setting and centres, who could enter the table, and treatments.",
    ),
    Item(
        "7",
        "Preparing the data",
        "preparation,predictors",
        "Earlier cleaning, and whether it was alike for all groups.",
    ),
    Item(
        "8",
        "Outcome",
        "outcome",
        "Why this one; how, when and by whom it was assessed, and whether blind.",
    ),
    Item("9", "Predictors", "predictors", "Why these; how, when and by whom they were measured."),
    Item("10", "Sample size", "sample size", "How the size came about, and why it suffices."),
    Item(
        "11", "Missing data", "missing", "Why values are missing, and why any rows were left out."
    ),
    Item(
        "12a–c",
        "Building the model",
        "model,validation",
        "Why this method; any other settings or thresholds that you tried.",
    ),
    Item(
        "12d",
        "Centres: methods",
        "pooling",
        "Whether the predictors' effects differ between centres.",
        _NO_CENTRES,
    ),
    Item(
        "12e",
        "Measures of performance",
        "measures,comparison",
        "Why these measures suit the model's use.",
    ),
    Item(
        "12f",
        "Updating: methods",
        "updating",
        "Which update you adopted, if any, and for whom.",
        _NO_UPDATE,
    ),
    Item(
        "12g", "How predictions were made", "specification", "The code or model file that was used."
    ),
    Item("13", "Class imbalance", "model,threshold", "Why you dealt with it in this way."),
    Item(
        "14",
        "Fairness",
        "subgroups",
        "Only performance by subgroup is given. Say what you did for fairness, and why.",
        "Not analysed. Say how fairness was considered.",
    ),
    Item("15", "Output and threshold", "threshold", "The clinical case for the threshold."),
    Item(
        "16",
        "How the cohorts differ in kind",
        "",
        "Differences in setting, eligibility, outcome and measurement.",
    ),
    Item("17", "Ethics", "", "The approval, and consent or its waiver."),
    Item(
        "18",
        "Open science",
        "",
        "Funding, conflicts, protocol, registration, and access to data and code.",
    ),
    Item("19", "Patients and the public", "", "How they were involved, or that they were not."),
    Item(
        "20a",
        "Flow of participants",
        "flow",
        "Exclusions made before this table; length of follow-up.",
    ),
    Item(
        "20b",
        "Who they were",
        "characteristics",
        "Dates, treatments, other demographics, and differences by group and centre.",
    ),
    Item(
        "20c",
        "Development beside evaluation",
        "cohorts",
        "Demographics that are not predictors.",
        "With a test set: how its patients compare.",
    ),
    Item(
        "21",
        "Numbers in each analysis",
        "flow,performance",
        "Those of any tuning or analysis done elsewhere.",
    ),
    Item(
        "22",
        "The whole model",
        "equation,specification",
        "Where others can get the model, and on what terms.",
    ),
    Item(
        "23a",
        "Performance, with intervals",
        "performance,rivals,subgroups",
        "Results for each key subgroup, such as by sex or ethnicity, that is not shown.",
    ),
    Item("23b", "Centres: results", "sites", "", _NO_CENTRES),
    Item(
        "24",
        "Updating: results",
        "updating",
        "The updated model that you adopted, and how it does on further patients.",
        _NO_UPDATE,
    ),
    Item(
        "25",
        "Interpretation",
        "",
        "What the results mean beside earlier studies, fairness included.",
    ),
    Item(
        "26",
        "Limitations",
        "cautions",
        "Bias, representativeness, and what the cautions mean for your claims.",
    ),
    Item(
        "27",
        "Use in practice",
        "",
        "Handling of poor inputs, the expertise needed, and next steps.",
    ),
)


def add_checklist(document: Document) -> None:
    """It points to what is in `document` so far, so it comes last."""
    rows = []
    for item in ITEMS:
        found = (place for topic in item.topics.split(",") for place in document.places[topic])
        if places := ", ".join(dict.fromkeys(found)):
            given = f"{IN_PART if item.left else IN_FULL}: {places}", item.left or "Nothing more."
        else:
            whole = f"All of it. {item.left}" if item.topics else item.left
            given = NOT_GIVEN, item.otherwise or whole
        rows.append((item.number, item.subject, *given))
    document.heading("TRIPOD+AI checklist")
    document.paragraph(
        "Journals ask for the items of TRIPOD+AI (Collins et al., 2024). The numbers below are the "
        "guideline's and the words are ours, so fill in its own form when you submit."
    )
    document.rows(["Item", "Subject", "In this report", "For you to write"], rows)
