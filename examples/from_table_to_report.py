"""From a table to a saved model and its report, both written to the current folder."""

import pandas as pd

from imbforest_core import compare_methods, fit_model, load_model, read_sample

# Children treated for a kidney cancer. For a file of your own: read_table("ward.xlsx").
table = read_sample("wilms")
X, y = table.drop(columns="status at two years"), table["status at two years"]

# Which method? All are scored on the same folds, at thresholds set by one rule.
comparison = compare_methods(X, y, ["rfq", "brf", "logistic"], n_estimators=200)
print(comparison[["auc", "auc_low", "auc_high", "g_mean"]].round(3))
print(comparison.attrs["verdict"])

# A model that finds at least 90% of relapses, and what that costs in false alarms.
model = fit_model(X, y, "logistic", pos_label="relapsed", min_sensitivity=0.9)
print(model.evaluation)

# One child's risk, and how much each input adds to the average child's.
child = pd.DataFrame([[60, "III", "favourable", "unfavourable"]], columns=model.predictors)
print(model(child), model.baseline_risk, model.explain(child).iloc[0], sep="\n")

model.save("wilms.imbforest")
model.report("wilms.html")
model.calculator("wilms-calculator.html", intended_for="Children treated for Wilms tumour")
print(load_model("wilms.imbforest"))
