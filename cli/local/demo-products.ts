/** Synthetic products, by department and then in groups that are often bought together. Prices are in dollars. */
export const DEPARTMENTS: Record<string, { icon: string; groups: string[] }> = {
  Coffee: {
    icon: '☕',
    groups: [
      'Ceramic Pour-Over Dripper 24, Paper Coffee Filters 6, Gooseneck Kettle 55, Coffee Scale with Timer 39, Ethiopian Light Roast Beans 17',
      'Stovetop Espresso Pot 32, Milk Frother 21, Espresso Cups (Set of 4) 26, Italian Dark Roast Beans 15, Hand Coffee Grinder 48',
      'Cold Brew Jug 29, Coarse Ground Cold Brew Blend 14, Insulated Travel Mug 27, Glass Straws 9',
    ],
  },
  Baking: {
    icon: '🥐',
    groups: [
      'Sourdough Starter Kit 19, Rattan Proofing Basket 16, Bread Scoring Blade 9, Cast Iron Bread Pot 79, Stoneground Bread Flour 7',
      'Springform Cake Tin 18, Piping Bag Set 13, Cake Turntable 22, Vanilla Bean Paste 12, Offset Spatula 8',
      'Pizza Stone 34, Wooden Pizza Peel 23, Pizza Flour 6, Rocker Pizza Cutter 14',
    ],
  },
  Camping: {
    icon: '⛺',
    groups: [
      'Two-Person Dome Tent 149, Tent Groundsheet 25, Down Sleeping Bag 129, Inflatable Sleeping Mat 59, Camping Pillow 18',
      'Folding Gas Stove 42, Titanium Cooking Pot 36, Enamel Camping Mug 11, Storm Matches 5, Camping Cutlery Set 9',
      'Daypack 24 L 64, Trekking Poles 49, Merino Hiking Socks 17, Rechargeable Head Torch 31, Water Filter Bottle 38',
    ],
  },
  Garden: {
    icon: '🌱',
    groups: [
      'Heirloom Tomato Seeds 4, Seed Starter Trays 12, Peat-Free Seed Compost 9, Bamboo Plant Labels 5, Clip-On Grow Light 28',
      'Bypass Pruning Shears 26, Leather Garden Gloves 19, Garden Kneeling Pad 14, Jute Garden Twine 4, Stainless Hand Trowel 13',
      'Monstera Plant 29, Terracotta Plant Pot 15, Brass Plant Mister 17, Houseplant Feed 8',
    ],
  },
  Cycling: {
    icon: '🚲',
    groups: [
      'Commuter Bike Helmet 58, Bike Light Set 33, Folding Bike Lock 62, Waterproof Bike Pannier 54, Reflective Rain Jacket 74',
      'Puncture Repair Kit 7, Mini Bike Pump 21, Bike Multi-Tool 19, Inner Tube (2 Pack) 12, Bike Chain Oil 9',
    ],
  },
  Stationery: {
    icon: '✒️',
    groups: [
      'Brass Fountain Pen 44, Midnight Blue Ink 11, Dotted Notebook A5 16, Leather Pen Sleeve 18, Writing Paper Set 13',
      'Watercolour Pan Set 31, Cold-Press Watercolour Pad 17, Round Brush Set 22, Porcelain Mixing Palette 12, Masking Tape 4',
    ],
  },
};

export const BRANDS = ['Fernhollow', 'Marlpit', 'Oakhithe', 'Tarnside'];

/** The variants of some products, by product id. */
export const VARIANTS: Record<string, { attribute: string; values: string[] }> = {
  'merino-hiking-socks': { attribute: 'size', values: ['S', 'M', 'L'] },
  'down-sleeping-bag': { attribute: 'size', values: ['Regular', 'Long'] },
  'leather-garden-gloves': { attribute: 'size', values: ['S', 'M', 'L'] },
  'commuter-bike-helmet': { attribute: 'size', values: ['S', 'M', 'L'] },
  'reflective-rain-jacket': { attribute: 'size', values: ['S', 'M', 'L', 'XL'] },
  'rattan-proofing-basket': { attribute: 'shape', values: ['Round', 'Oval'] },
  'enamel-camping-mug': { attribute: 'color', values: ['Blue', 'Cream'] },
  'brass-fountain-pen': { attribute: 'nib', values: ['Fine', 'Medium'] },
};

export const SOLD_OUT_VARIANTS = ['reflective-rain-jacket-xl'];
