"""Trains the iris classifier and writes model.onnx, input.csv and expected.csv beside this file.

Needs scikit-learn, skl2onnx and pandas.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from skl2onnx import to_onnx
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

folder = Path(__file__).parent

iris = load_iris()
flowers = iris.data.astype(np.float32)
species = iris.target_names[iris.target]
train, test, train_species, test_species = train_test_split(
    flowers, species, test_size=12, stratify=species, random_state=0
)

model = make_pipeline(StandardScaler(), MLPClassifier((16, 8), max_iter=2000, random_state=0))
model.fit(train, train_species)
print(f"accuracy on {len(test)} unseen flowers: {model.score(test, test_species):.2f}")

(folder / "model.onnx").write_bytes(to_onnx(model, train[:1], name="iris").SerializeToString())

features = ["sepal_length", "sepal_width", "petal_length", "petal_width"]
pd.DataFrame(test, columns=features).to_csv(folder / "input.csv", index=False)

expected = pd.DataFrame(model.predict_proba(test), columns=model.classes_)
expected.insert(0, "label", model.predict(test))
expected.to_csv(folder / "expected.csv", index=False)
