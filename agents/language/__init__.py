"""`SkillEnv`, which plays commands in words and answers in words, and its OpenEnv server.

- env: the Gymnasium env, which runs a command's script step by step.
- parsing, names: from text to a `Command`, and from words to the name of an item, a block or a mob.
- commands: what each command does. describing, recipe_book: the text of an observation, and of `recipes`.
- sight, memory, seen_world: what can be seen from a place; what has been seen; and a world view of only that.
- controls, navigation, fighting: the skills of ../skills, for every control and for a world that is partly unknown.
- dimension_view: the blocks and entities of one dimension.
- session: those skills for one episode and dimension, and the loop that retries a script.
- travelling, collecting, making, placing, using, portals: the scripts of the commands.
- server: the OpenEnv app.
"""
