"""A language agent for SkillEnv, made from any function from a prompt to a reply.

python examples/language_agent.py                                  # a fixed list of commands, with no model
python examples/language_agent.py --reply my_module:ask            # your function
python examples/language_agent.py --model HuggingFaceTB/SmolLM2-135M-Instruct    # needs transformers and torch
"""

import argparse
import importlib
import os
import re
import statistics
import sys
from collections.abc import Callable
from typing import Any

from voxelgym_agents import SkillEnv

import voxelgym

Reply = Callable[[str], str]
HISTORY = 6  # earlier commands that a prompt shows
PROMPT = """You play a game like Minecraft by typing commands, such as "collect log 3" or "craft wooden_pickaxe".
{rules}

Your last commands:
{history}

{observation}

Reply with the next command, and nothing else."""
IRON_PICKAXE = [
    "collect log 8",
    "craft wooden_pickaxe",
    "collect cobblestone 17",
    "craft stone_pickaxe 3",
    "collect iron_ore 3",
    "smelt iron_ingot 3",
    "craft iron_pickaxe",
]


def command_in(reply: str) -> str:
    """Return the command in a reply: what follows the last "Command:", or else its first line."""
    lines = [line for line in re.split(r"(?i)command:", reply)[-1].splitlines() if re.search(r"\w", line)]
    return next((line.strip() for line in lines if not re.fullmatch(r"```\w*", line.strip())), "")


def play(env: SkillEnv, reply: Reply, seed: int, max_commands: int, show: bool = False) -> dict[str, Any]:
    """Play one episode, and return its score. It stops early if the reply is empty."""
    observation, info = env.reset(seed=seed)
    rules = info["result"]  # the commands, which only the first observation lists in full
    history: list[str] = []
    total, worked = 0.0, 0
    while len(history) < max_commands:
        recent = "\n".join(history[-HISTORY:]) or "None yet."
        shown = "\n".join(line for line in observation.replace(rules, "").splitlines() if line)
        if not (command := command_in(reply(PROMPT.format(rules=rules, history=recent, observation=shown)))):
            break
        observation, reward, terminated, truncated, info = env.step(command)
        history.append(f"{len(history) + 1}. {command[:60]}: {'done' if info['ok'] else 'failed'}")
        total, worked = total + reward, worked + info["ok"]
        if show:
            print(f"> {command}\n{info['result'].replace(rules, '')}", flush=True)
        if terminated or truncated:
            break
    return {"return": total, "success": bool(info.get("success")), "commands": len(history), "worked": worked}


def fixed_list(prompt: str) -> str:
    """Reply with the next command of IRON_PICKAXE, whatever has happened."""
    given = max(map(int, re.findall(r"^(\d+)\. ", prompt, re.MULTILINE)), default=0)
    return IRON_PICKAXE[given] if given < len(IRON_PICKAXE) else ""


def chat_model(name: str) -> Reply:
    """Return the greedy replies of a chat model, from the Hugging Face hub or a folder."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForCausalLM.from_pretrained(name).float()

    def reply(prompt: str) -> str:
        chat = [{"role": "user", "content": prompt}]
        inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=True, return_tensors="pt")
        tokens = model.generate(**inputs, max_new_tokens=12, do_sample=False)[0, inputs["input_ids"].shape[1] :]
        return tokenizer.decode(tokens, skip_special_tokens=True)

    return reply


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--task", default="IronPickaxe")
    parser.add_argument("--terrain", help="the default is the task's own")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--reply", metavar="MODULE:FUNCTION", help="your function from a prompt to a reply")
    source.add_argument("--model", help="a chat model's name on the Hugging Face hub, or its folder")
    parser.add_argument("--episodes", type=int, default=3, help="they play the first test seeds")
    parser.add_argument("--max-commands", type=int, default=40)
    parser.add_argument("--show", action="store_true", help="print each command and its result")
    args = parser.parse_args()

    reply = chat_model(args.model) if args.model else fixed_list
    if args.reply:
        sys.path.insert(0, os.getcwd())
        module, _, function = args.reply.partition(":")
        reply = getattr(importlib.import_module(module), function)
    scores = []
    with SkillEnv(args.task, **({"terrain": args.terrain} if args.terrain else {})) as env:
        for seed in voxelgym.TEST_SEEDS[: args.episodes]:
            scores.append(score := play(env, reply, seed, args.max_commands, args.show))
            print(
                f"Seed {seed}: return {score['return']:.2f}; {score['worked']} of {score['commands']} commands worked"
            )
    mean, wins = statistics.mean(score["return"] for score in scores), sum(score["success"] for score in scores)
    print(f"Mean return {mean:.2f}, and {wins} of {len(scores)} episodes succeeded.")


if __name__ == "__main__":
    main()
