/** For each dimension, the spellings of each unit and its size. */
const UNITS: Record<string, Record<string, number>> = {
  area: {
    "km2|km²|(?:square|sq) (?:kilomet(?:er|re)s?|km)": 1e6,
    "(?:square|sq) mi(?:les?)?": 2_589_988,
    "m2|m²|(?:square|sq) m(?:et(?:er|re)s?)?": 1,
    "(?:square|sq) (?:feet|foot|ft)": 0.092903,
    "hectares?|ha": 1e4,
    "acres?": 4046.86,
  },
  speed: { "km/h|kph": 1, mph: 1.609344, "knots?": 1.852, "m/s": 3.6 },
  length: {
    "kilomet(?:er|re)s?|km": 1000,
    "met(?:er|re)s?|m": 1,
    "centimet(?:er|re)s?|cm": 0.01,
    "millimet(?:er|re)s?|mm": 0.001,
    "miles?|mi": 1609.344,
    "yards?|yd": 0.9144,
    "feet|foot|ft": 0.3048,
    "inch(?:es)?": 0.0254,
  },
  mass: {
    "tonnes?|tons?|t": 1000,
    "kilo(?:gram)?s?|kg": 1,
    "grams?|g": 1e-3,
    "milligrams?|mg": 1e-6,
    "pounds?|lbs?": 0.453592,
    "ounces?|oz": 0.0283495,
  },
  volume: {
    "lit(?:er|re)s?|l": 1,
    "millilit(?:er|re)s?|ml": 1e-3,
    "gallons?|gal": 3.78541,
    "m³|cubic met(?:er|re)s?": 1000,
  },
  power: { "watts?|w": 1, "kilowatts?|kw": 1e3, "megawatts?|mw": 1e6, "gigawatts?|gw": 1e9, "horsepower|hp": 745.7 },
  energy: { kwh: 1, mwh: 1e3, gwh: 1e6, twh: 1e9 },
  data: { "kilobytes?|kb": 1, "megabytes?|mb": 1e3, "gigabytes?|gb": 1e6, "terabytes?|tb": 1e9 },
  time: {
    ms: 1e-3,
    "seconds?|s": 1,
    "minutes?|min": 60,
    "hours?|h": 3600,
    "days?": 86_400,
    "weeks?": 604_800,
    "months?": 2_629_800,
    "years?": 31_557_600,
    "decades?": 315_576_000,
    centuries: 3_155_760_000,
  },
  temperature: { "(?:° ?|degrees )c(?:elsius)?": 1, "(?:° ?|degrees )f(?:ahrenheit)?": 5 / 9 },
  share: { "%|per ?cent": 1 },
};

export interface Unit {
  dimension: string;
  size: number;
  /** What it reads when the dimension's base unit reads 0. */
  zero: number;
}

const ALL = Object.entries(UNITS).flatMap(([dimension, units]) =>
  Object.entries(units).map(([spellings, size]) => ({
    spellings,
    unit: { dimension, size, zero: spellings.includes("ahrenheit") ? 32 : 0 },
  })),
);
const UNIT = new RegExp(String.raw`^[\s-]?(?:${ALL.map(({ spellings }) => `(${spellings})`).join("|")})(?![a-z])`, "i");

/** The unit that a text begins with. */
export function unitAt(text: string): Unit | undefined {
  const groups = UNIT.exec(text)?.slice(1);
  return groups && ALL[groups.findIndex(Boolean)]?.unit;
}

/** The value is left as it is unless the two units measure the same thing. Signs are not read, so none is given. */
export function convert(value: number, from?: Unit, to?: Unit): number {
  if (!from || from.dimension !== to?.dimension) return value;
  return Math.abs(((value - from.zero) * from.size) / to.size + to.zero);
}
