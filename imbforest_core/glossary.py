"""Each term that the app uses, with its one definition. docs/glossary.md is made from it."""

TERMS = {
    "Event": "The outcome that you want to find, usually the rare one.",
    "Prevalence": "The share of rows that are events. The papers write it π̂, or π for the true "
    "one.",
    "Imbalance ratio": "How many other rows there are for each event. The papers write it IR.",
    "Score": "The number from 0 to 1 that a model gives a row. It ranks rows, but is not a risk.",
    "Risk": "The chance of the event at a score, learnt from held-out rows.",
    "Threshold": "A row is flagged when its score is at least this. The papers write it q. Each "
    "score has one risk, so a threshold can also be given as a risk.",
    "q\\*": "The rule that flags a row whose true risk is at least the true prevalence.",
    "Sensitivity": "The share of events that are flagged. The papers call it TPR.",
    "Specificity": "The share of the other rows that are not flagged. The papers call it TNR.",
    "G-mean": "√(sensitivity × specificity). It is high only when both are.",
    "PPV": "Positive predictive value: the share of flagged rows that are events.",
    "NPV": "Negative predictive value: the share of unflagged rows that are not events.",
    "AUC": "The chance that an event scores higher than another row. Guessing gives 0.5, and a "
    "perfect ranking 1.",
    "Held out": "Scored by a model that did not learn from that row.",
    "Out-of-bag": "Held out within a forest: scored only by the trees that never drew that row.",
    "Work-up": "Whatever you do for a flagged patient.",
}
