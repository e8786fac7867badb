"""The Wisconsin diagnostic breast cancer cases, as scikit-learn ships them."""

NAME = "Breast cancer (real cases)"
DESCRIPTION = (
    "569 real cases: measurements of cell nuclei in fine-needle aspirates of breast masses. Breast "
    "Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian, from the UCI Machine "
    "Learning Repository by way of scikit-learn. The score is not for clinical use."
)


def table() -> str:
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer(as_frame=True)
    malignant = data.target_names[data.target] == "malignant"
    diagnoses = ["malignant tumour" if each else "" for each in malignant]
    return str(data.data.assign(diagnoses=diagnoses).to_csv(index=False))
