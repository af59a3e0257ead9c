"""Progressive pruning: train, drop the weakest features, let the survivors take over, repeat."""

import numpy as np
import torch

from fsdash.data.split import is_imbalanced
from fsdash.methods.ranking import Ranking, TrainingData
from fsdash.network.model import Network
from fsdash.network.trainer import Trainer
from fsdash.progress import Progress
from fsdash.settings import Settings


def rank(data: TrainingData, settings: Settings, progress: Progress) -> Ranking:
    network = Network([slice(0, data.X.shape[1])], [128, data.n_classes], "relu", data.seed, data.device)
    trainer = Trainer(
        network,
        data.X,
        data.y,
        batch=128,
        seed=data.seed,
        dropout=0.2,
        penalty=0.01,
        noise=0.3,
        balanced=is_imbalanced(data.y),
    )
    trainer.run([3e-3] * 40, progress)
    features, inputs = np.arange(data.n_features), np.arange(data.X.shape[1])
    removed: list[int] = []
    while len(features) > 1:
        progress.update(1 - np.log(len(features)) / np.log(data.n_features), "Pruning")
        trainer.run([3e-3] * 20, progress)
        outgoing = torch.linalg.vector_norm(network.weights.later[0][0], dim=1)
        strength = torch.linalg.vector_norm(network.weights.first * outgoing, dim=1).cpu().numpy()
        weakest = np.argsort(data.pooled(strength, inputs), kind="stable")
        cut = max(1, int(len(features) * (0.24 if len(features) > 400 else 0.12)))
        removed.extend(features[weakest[:cut]])
        features = np.sort(features[weakest[cut:]])
        keep = np.flatnonzero(np.isin(data.source[inputs], features))
        trainer.keep_inputs(keep)
        inputs = inputs[keep]
    return Ranking((np.argsort([*removed, *features]) + 1) / data.n_features)
