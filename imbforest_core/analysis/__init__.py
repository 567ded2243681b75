"""Data and scores in, tidy tables out. The modules, by the question that they serve:

Are the events safe, borderline or rare?
    neighbors -> taxonomy (bare arrays) -> event_types (a Dataset); event_map
What happens as q moves?
    thresholds -> held_out -> q_scale -> sample_curves
Which method should I use?
    validation (the splits), predictions (one fit), measures and multiclass (its figures)
    -> results (one method) -> comparison (all of them) -> verdict (in words);
    kept_trees; benchmark (many tables)
Which columns matter?
    variables
What would this threshold do to my patients?
    recalibration -> markers -> rules -> consequences -> subgroups, optimism; intervals; phrases
Can the risks be trusted?
    calibration, decision -> trust
Shared:
    folds, bootstrap, tasks (here or on a cluster), effort (how long a fit will take)
"""
