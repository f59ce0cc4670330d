"""What `predictions` compares with: a FastAPI route around a fitted scikit-learn pipeline."""

from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from app.scoring.text.encoder import DEFAULT_ENCODER, load_encoder

app, encoder = FastAPI(), load_encoder(DEFAULT_ENCODER)
pipeline = make_pipeline(
    make_union(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5)),
        FunctionTransformer(lambda texts: encoder.encode(texts).astype(float)),
    ),
    LogisticRegression(),
)


class Texts(BaseModel):
    text: str | None = None
    texts: list[str] | None = None


class Mark(BaseModel):
    points: int
    confidence: float


@app.get("/healthz")
def health() -> None:
    pass


@app.post("/api/v1/fit", status_code=204)
def fit(graded: list[tuple[str, int]]) -> None:
    pipeline.fit(*map(list, zip(*graded, strict=True)))


@app.post("/api/v1/prompts/{prompt}/predictions")
def predict(prompt: str, sent: Texts) -> list[Mark]:
    return [
        Mark(points=pipeline.classes_[chances.argmax()], confidence=chances.max())
        for chances in pipeline.predict_proba(sent.texts or [sent.text])
    ]
