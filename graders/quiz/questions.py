"""The nine questions of the quiz.

A letter here is an option's place in the notebook's `OPTIONS`, which are in alphabetical order.
Each student sees them in another order, under other letters.
"""

import functools
from collections.abc import Iterator

from pgmlab.grading import Grader, Problem, Rng


def balanced_orders(rng: Rng, questions: list[str]) -> Iterator[Problem]:
    """Four problems, in which every option of every question stands once in each place."""
    turns = {}
    for name in questions:
        order = "".join(rng.permutation(list("ABCD")))
        turns[name] = [order[k:] + order[:k] for k in rng.permutation(4)]
    return ({name: turns[name][row] for name in questions} for row in range(4))


def add_questions(grader: Grader) -> None:
    ask = functools.partial(grader.choice, personal=True)
    waiting: list[Problem] = []

    @grader.problems()
    def personal_orders(rng: Rng) -> Problem:
        """Dealt in fours, so that a letter typed without looking is right in a quarter of rows."""
        if not waiting:
            waiting.extend(balanced_orders(rng, [choice.name for choice in grader.personal]))
        return waiting.pop()

    ask(
        "guide_role",
        "Question 1: what a guide does.",
        right="C",
        because="The guide belongs to the inference. Changing it changes what is tried, and "
        "leaves the posterior as it was.",
        wrong={
            "A": "The guide is taken for the target. The model alone fixes the posterior, before "
            "any guide is chosen.",
            "B": "The guide is taken for a generator of data. It goes the other way, from an "
            "observed x to values of z; the model generates x.",
            "D": "The guide is taken for a new prior. The prior is part of the model, and stays "
            "in the joint whichever guide is used.",
        },
    )
    ask(
        "new_weight",
        "Question 2: what the weights need of a guide.",
        right="D",
        because="The law that z is drawn from is a guide. The weights correct how often each z "
        "is drawn, however poor the guide. They cannot stand in for a region that is never drawn.",
        wrong={
            "A": "The weights are thought to correct only a small mismatch. A poor guide needs "
            "more draws, but the estimates still converge.",
            "B": "The guide is thought to need the data. The weights bring x in: likelihood "
            "weighting draws from the prior, which ignores it.",
            "C": "Light tails are thought to be safe. They make the rare weights huge, which can "
            "give the estimates an infinite variance.",
        },
    )
    ask(
        "even_weights",
        "Question 3: the guide that makes the weights constant.",
        right="B",
        because="The joint divided by the posterior is p(x), whatever z is. This guide is ideal "
        "and out of reach: sampling it is the problem to be solved.",
        wrong={
            "A": "The likelihood is taken for the posterior. With it as the guide, the weight "
            "still varies as the prior does.",
            "C": "The prior is thought to give even weights. It leaves the likelihood as the "
            "weight, which varies most when x is informative.",
            "D": "Even draws are confused with even weights. Under a flat guide, the weight "
            "varies as the joint does.",
        },
    )
    ask(
        "kl_direction",
        "Question 4: the direction of the divergence.",
        right="D",
        because="KL(q ‖ p) averages under the guide, which we chose so that we can sample it. "
        "KL(p ‖ q) averages under the posterior that we are looking for.",
        wrong={
            "A": "KL(q ‖ p) is thought to be convex in the parameters. A Gaussian guide can have "
            "a local minimum at each mode of the posterior.",
            "B": "The two directions are thought to pick the same guide. They do if the family "
            "holds the posterior, and seldom otherwise.",
            "C": "The two directions are swapped. KL(q ‖ p) costs little where the guide has no "
            "mass, so it is the one that drops modes.",
        },
    )
    ask(
        "why_elbo",
        "Question 5: why the ELBO is optimised.",
        right="B",
        because="The divergence holds log p(x), which we cannot compute. The ELBO needs only the "
        "joint, and the two add up to log p(x) for every φ.",
        wrong={
            "A": "Training the guide is thought to raise the evidence. p(x) depends on the model "
            "alone: a better φ only narrows the gap.",
            "C": "The ELBO is thought to need no sampling. It is an average under the guide too, "
            "and as a rule is estimated from draws.",
            "D": "The ELBO is thought to move the optimum. It and the divergence add up to a "
            "constant in φ, so they rank all guides alike.",
        },
    )
    ask(
        "gradient_trouble",
        "Question 6: the gradient for a discrete guide.",
        right="D",
        because="The score-function estimate differentiates only the probability of a draw. The "
        "reparameterised one differentiates the draw, which stays still and then jumps.",
        wrong={
            "A": "Smooth probabilities are taken for smooth draws. At fixed noise, a discrete draw "
            "has the derivative 0 almost everywhere, which misses its jumps.",
            "B": "The ELBO is thought to jump as the draws do. It is a finite sum of terms that "
            "are smooth in φ.",
            "C": "Any function of noise is thought to be enough. It must be differentiable in φ, "
            "and a function with finitely many values moves only in jumps.",
        },
    )
    ask(
        "why_deep",
        "Question 7: what a network adds to a model.",
        right="C",
        because="The model is specified in part and learned in part. It is still a joint law, "
        "which can be sampled and conditioned.",
        wrong={
            "A": "The likelihood is confused with the evidence. A forward pass gives p(x | z) "
            "for one z, and p(x) is an integral over all of them.",
            "B": "The network is thought to replace the probabilistic model. It supplies one "
            "conditional law of it, and z and x stay random.",
            "D": "The network is thought to make inference easier. As a rule it has no inverse, "
            "and it makes the posterior harder: hence the guide.",
        },
    )
    ask(
        "why_parameters",
        "Question 8: why a network outputs parameters.",
        right="B",
        because="The network makes the dependence on z flexible. The family supplies a sampler, "
        "and a normalised log-density that can be differentiated.",
        wrong={
            "A": "The family is taken for a regulariser. It is a law of x, and not of θ. Without "
            "it, the output is a point mass, with no log-density to score an observed x.",
            "C": "The marginal is thought to stay in the family. It is a mixture over z, and can "
            "have many modes even if each p(x | z) is Gaussian.",
            "D": "A known family is thought to give conjugacy. That depends on how z enters the "
            "parameters, and a non-linear network breaks it.",
        },
    )
    ask(
        "vae_parts",
        "Question 9: the two networks of a VAE.",
        right="A",
        because="A VAE is a model with a neural likelihood, and an amortised guide: one set of "
        "weights maps every x to a law over z.",
        wrong={
            "B": "The encoder is taken for the exact posterior. It is an approximation from a "
            "chosen family, and the gap of the ELBO measures its error.",
            "C": "The two networks are swapped. The model goes from z to x, as the decoder does, "
            "and inference goes from x to z.",
            "D": "The encoder is taken for a part of the model. New data come from the prior and "
            "the decoder, and the encoder plays no part in that.",
        },
    )
