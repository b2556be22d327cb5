"""Records what Stable-Baselines3 does, as the two fixtures beside this file.

Usage: python record_sb3.py updates|cartpole
Needs stable-baselines3 (conda-forge has it). The tests read only the fixtures.
"""

import json
import pathlib
import sys
import unittest.mock

import gymnasium
import numpy
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

ALGORITHMS = {"dqn": sb3.DQN, "a2c": sb3.A2C, "ppo": sb3.PPO}
INPUTS, HIDDEN, ACTIONS, STEPS = 4, 10, 3, 24

# Rates high enough, and limits low enough, that every clip and both sides of Huber's loss are met.
UPDATES = {
    "dqn": dict(learning_rate=0.01, gamma=0.8, batch_size=6, learning_starts=5, train_freq=4,
                gradient_steps=2, target_update_interval=10, buffer_size=16, max_grad_norm=0.7),
    "a2c": dict(learning_rate=0.003, gamma=0.8, n_steps=8, ent_coef=0.01),
    "ppo": dict(learning_rate=0.02, gamma=0.8, n_steps=12, batch_size=5, n_epochs=4, ent_coef=0.01),
}

# SB3's defaults, but for DQN, which needs the settings of RL Baselines3 Zoo to learn this soon.
CARTPOLE = {
    "ppo": (20480, {}),
    "a2c": (20000, {}),
    "dqn": (30000, dict(learning_rate=2.3e-3, batch_size=64, buffer_size=100000,
                        learning_starts=1000, target_update_interval=10, train_freq=256,
                        gradient_steps=128, exploration_fraction=0.16, exploration_final_eps=0.04)),
}


class Random:
    """learning::Random, so that both sides draw the same minibatches."""

    def __init__(self, state):
        self.state = state

    def below(self, count):
        mask = 2**64 - 1
        bits = self.state = (self.state + 0x9E3779B97F4A7C15) & mask
        bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & mask
        bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & mask
        return (bits ^ (bits >> 31)) % count

    def permutation(self, count):
        order = list(range(count))
        for last in range(count - 1, 0, -1):
            other = self.below(last + 1)
            order[last], order[other] = order[other], order[last]
        return numpy.array(order)


def shortest(values):
    return [float(str(value)) for value in numpy.asarray(values, numpy.float32).ravel()]


class RecordedNoise(gymnasium.Env):
    """Random states and rewards. Episodes end in turn by a time limit and for good."""

    observation_space = gymnasium.spaces.Box(-2, 2, (INPUTS,), numpy.float32)
    action_space = gymnasium.spaces.Discrete(ACTIONS)

    def __init__(self):
        self.random = numpy.random.default_rng(7)
        self.transitions = []

    def draw(self):
        self.state = self.random.uniform(-2, 2, INPUTS).round(2).astype(numpy.float32)
        return self.state

    def reset(self, *, seed=None, options=None):
        return self.draw(), {}

    def step(self, action):
        ending = {4: "truncated", 8: "terminated"}.get(len(self.transitions) % 9, "none")
        reward = round(self.random.uniform(-2, 2), 2)
        self.transitions.append({"state": shortest(self.state), "action": int(action),
                                 "reward": reward, "next": shortest(self.draw()), "ending": ending})
        return self.state, reward, ending == "terminated", ending == "truncated", {}


def weights_of(model):
    def flat(*modules):
        return shortest(torch.cat([p.detach().ravel() for m in modules for p in m.parameters()]))

    policy = model.policy
    if isinstance(model, sb3.DQN):
        return [flat(policy.q_net), flat(policy.q_net_target)]
    return [flat(policy.mlp_extractor.policy_net, policy.action_net),
            flat(policy.mlp_extractor.value_net, policy.value_net)]


def record_updates(name):
    noise, random = RecordedNoise(), Random(1)
    model = ALGORITHMS[name]("MlpPolicy", noise, seed=3, device="cpu", **UPDATES[name],
                             policy_kwargs={"net_arch": [HIDDEN, HIDDEN]})
    if name == "dqn":
        buffer = model.replay_buffer
        buffer.sample = lambda count, env=None: buffer._get_samples(
            numpy.array([random.below(buffer.size()) for _ in range(count)]))
    before = weights_of(model)
    with unittest.mock.patch("numpy.random.permutation", random.permutation):
        model.learn(STEPS)
    return {"settings": dict(UPDATES[name], hidden_units=HIDDEN), "before": before,
            "transitions": noise.transitions, "after": weights_of(model)}


def record_cartpole(name):
    steps, settings = CARTPOLE[name]
    scores = []
    for seed in range(1, 6):
        model = ALGORITHMS[name]("MlpPolicy", "CartPole-v1", seed=seed, device="cpu", **settings)
        judge = Monitor(gymnasium.make("CartPole-v1"))
        judge.reset(seed=seed)
        scores.append(float(evaluate_policy(model.learn(steps), judge, n_eval_episodes=10)[0]))
        print(name, scores, file=sys.stderr, flush=True)
    return {"steps": steps, "settings": settings, "scores": scores}


def main():
    torch.set_num_threads(1)
    what = sys.argv[1]
    record = {"updates": record_updates, "cartpole": record_cartpole}[what]
    fixture = {"stable_baselines3": sb3.__version__, "torch": torch.__version__}
    fixture.update({name: record(name) for name in ALGORITHMS})
    lines = ",\n".join(f' "{key}": {json.dumps(value)}' for key, value in fixture.items())
    pathlib.Path(__file__).with_name(f"sb3_{what}.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
