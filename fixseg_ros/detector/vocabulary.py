"""Everyday names, by what they count as. The models' folder holds an embedding for each."""


def _names(text: str) -> tuple[str, ...]:
    return tuple(' '.join(each.split()) for each in text.split(','))


OBJECTS = _names(
    """mug, cup, glass, bottle, can, jar, bowl, plate, pot, pan, kettle, teapot, jug, lid, tray,
    fork, knife, spoon, spatula, cutting board, toaster, coffee maker, blender, sponge, towel,
    paper towel roll, toilet paper, tissue box, spray bottle, soap, toothpaste, toothbrush, brush,
    comb, hair dryer, box, carton, packet, bag, backpack, handbag, suitcase, basket, bucket,
    container, apple, banana, orange, lemon, pear, peach, strawberry, grapes, melon, tomato, potato,
    onion, carrot, cucumber, pepper, bread, cake, egg, nut, candy, book, notebook, folder, magazine,
    pen, pencil, marker, scissors, stapler, tape, glue, eraser, ruler, calculator, laptop, keyboard,
    computer mouse, monitor, tablet, phone, telephone, remote control, game controller, camera,
    headphones, speaker, charger, battery, flashlight, lamp, clock, watch, glasses, keys, wallet,
    toy, toy car, toy block, stuffed animal, doll, figurine, ball, puzzle cube, hammer, screwdriver,
    wrench, pliers, drill, clamp, bolt, metal part, circuit board, shoe, hat, glove, sock, clothes,
    umbrella, cushion, vase, potted plant, flowers, candle, picture frame, fan, guitar, trash can"""
)
CATCH_ALLS = _names('object, item, small object, product, tool, food, device')
AGENTS = _names('person, hand, arm, leg, face, robot, robot arm, robot gripper')
FURNITURE = _names(
    """table, desk, chair, stool, sofa, bed, shelf, cabinet, drawer, kitchen counter, refrigerator,
    oven, stove, microwave, dishwasher, washing machine, television, toilet, bathtub, sink,
    radiator, storage bin"""
)
FITTINGS = _names(
    """faucet, door handle, drawer handle, knob, hinge, light switch, power outlet, table leg,
    chair leg, wheel, pipe, cable, drain, stove burner, ceiling light"""
)
BACKGROUND = _names(
    """wall, floor, ceiling, door, window, curtain, mirror, carpet, mat, tablecloth, tile, poster,
    sheet of paper, label, logo, text, pattern, shadow, reflection, stain, hole"""
)
GROUPS = (OBJECTS, CATCH_ALLS, AGENTS, FURNITURE, FITTINGS, BACKGROUND)
NAMES = tuple(name for group in GROUPS for name in group)
# Each of these names is also true of its kinds, so it can be given when they cannot be told apart.
KINDS = {
    'cup': _names('mug, glass'),
    'book': _names('notebook'),
    'box': _names('carton, tissue box'),
    'bottle': _names('spray bottle'),
    'bag': _names('handbag, backpack, packet'),
    'phone': _names('telephone'),
    'pen': _names('marker'),
    'toy': _names('toy car, toy block, stuffed animal, doll, figurine, puzzle cube'),
}
