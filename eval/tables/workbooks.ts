// Two made-up workbooks, each with a title above its header and a row of totals, and ten questions about each.
// The answers are worked out here from the same records, with no SQL.

type Cell = string | number | Date | null;

export interface Question {
  text: string;
  answer: number | string;
  /** When the answer is a name, all the names that it could have been. */
  among?: string[];
}

export interface Workbook {
  name: string;
  sheets: Record<string, Cell[][]>;
  questions: Question[];
}

/** The same choices on every run. */
function chooser(seed: number): <Item>(items: readonly Item[]) => Item {
  let state = seed;
  return (items) => {
    state = (state * 48_271) % 2_147_483_647;
    return items[state % items.length] as (typeof items)[number];
  };
}

const upTo = (most: number): number[] => Array.from({ length: most }, (_, at) => at + 1);
const sum = <Row>(rows: Row[], of: (row: Row) => number): number =>
  Math.round(rows.reduce((total, row) => total + of(row), 0) * 100) / 100;

function top<Row>(rows: Row[], by: (row: Row) => string, of: (row: Row) => number): Omit<Question, "text"> {
  const among = [...new Set(rows.map(by))];
  const totals = among.map((name) => sum(rows, (row) => (by(row) === name ? of(row) : 0)));
  return { among, answer: among[totals.indexOf(Math.max(...totals))] ?? "" };
}

function sales(): Workbook {
  const pick = chooser(7);
  const customers = [
    ["Alder Cafe", "Germany", "Cafe"],
    ["Birch Hotel", "France", "Hotel"],
    ["Cedar Market", "Spain", "Shop"],
    ["Elm Bistro", "France", "Cafe"],
    ["Hazel Stores", "Germany", "Shop"],
    ["Juniper Inn", "Italy", "Hotel"],
    ["Larch Deli", "Germany", "Shop"],
    ["Maple House", "Spain", "Hotel"],
    ["Oak Corner", "Italy", "Cafe"],
    ["Pine Lodge", "Germany", "Hotel"],
    ["Rowan Foods", "France", "Shop"],
    ["Spruce Bar", "Spain", "Cafe"],
    ["Willow Kitchen", "Germany", "Cafe"],
    ["Yew Pantry", "Italy", "Shop"],
  ] as const;
  const prices = [
    ["Coffee", 18.5],
    ["Tea", 9.25],
    ["Cocoa", 12.4],
    ["Sugar", 3.1],
    ["Oat milk", 2.75],
  ] as const;
  const orders = upTo(120).map((at) => {
    const [[customer, country, segment], [product, price], quantity] = [pick(customers), pick(prices), pick(upTo(60))];
    const date = new Date(Date.UTC(2025, 0, Math.ceil(at * 1.5)));
    const amount = Math.round(price * quantity * 100) / 100;
    return {
      id: 1000 + at,
      date,
      customer,
      country,
      segment,
      product,
      quantity,
      amount,
      status: pick(["Paid", "Paid", "Paid", "Overdue"]),
    };
  });
  const money = (keep: (order: (typeof orders)[number]) => boolean): number =>
    sum(orders.filter(keep), (o) => o.amount);
  const total = money(() => true);
  return {
    name: "sales.xlsx",
    sheets: {
      Orders: [
        ["Wholesale orders, first half of 2025"],
        [],
        ["Order ID", "Date", "Customer", "Product", "Quantity", "Amount (€)", "Status"],
        ...orders.map((o) => [o.id, o.date, o.customer, o.product, o.quantity, o.amount, o.status]),
        ["Total", null, null, null, sum(orders, (o) => o.quantity), total, null],
      ],
      Customers: [["Customer", "Country", "Segment"], ...customers.map((row) => [...row])],
    },
    questions: [
      { text: "What were our total sales?", answer: total },
      { text: "How many orders are overdue?", answer: orders.filter((o) => o.status === "Overdue").length },
      {
        text: "Which product brought in the most money?",
        ...top(
          orders,
          (o) => o.product,
          (o) => o.amount,
        ),
      },
      { text: "What is the average order value?", answer: total / orders.length },
      { text: "How much did we sell in March?", answer: money((o) => o.date.getUTCMonth() === 2) },
      {
        text: "How many units of tea did we sell?",
        answer: sum(orders, (o) => (o.product === "Tea" ? o.quantity : 0)),
      },
      {
        text: "Who is our biggest customer by revenue?",
        ...top(
          orders,
          (o) => o.customer,
          (o) => o.amount,
        ),
      },
      { text: "How many of our customers are in Germany?", answer: customers.filter((c) => c[1] === "Germany").length },
      { text: "How much did customers in France spend?", answer: money((o) => o.country === "France") },
      {
        text: "Which segment placed the most orders?",
        ...top(
          orders,
          (o) => o.segment,
          () => 1,
        ),
      },
    ],
  };
}

function expenses(): Workbook {
  const pick = chooser(11);
  const staff = upTo(16).map((at) => ({
    id: `E${100 + at}`,
    team: pick(["Design", "Support", "Finance", "Engineering"]),
    office: pick(["Leeds", "Bristol", "Glasgow"]),
    salary: 30_000 + 1500 * pick(upTo(30)),
  }));
  const claims = upTo(90).map((at) => ({
    ...pick(staff),
    date: new Date(Date.UTC(2024, 6, at * 2)),
    category: pick(["Travel", "Meals", "Software", "Training"]),
    cost: pick(upTo(40_000)) / 100,
    approved: pick(["Yes", "Yes", "No"]),
  }));
  const cost = (keep: (claim: (typeof claims)[number]) => boolean): number => sum(claims.filter(keep), (c) => c.cost);
  const inLeeds = staff.filter((s) => s.office === "Leeds");
  return {
    name: "expenses.xlsx",
    sheets: {
      Claims: [
        ["Expense claims"],
        [],
        ["Claimed on", "Employee", "Category", "Cost (£)", "Approved"],
        ...claims.map((c) => [c.date, c.id, c.category, c.cost, c.approved]),
        ["Total", null, null, cost(() => true), null],
      ],
      Staff: [["Employee", "Team", "Office", "Salary"], ...staff.map((s) => [s.id, s.team, s.office, s.salary])],
    },
    questions: [
      { text: "How much did the Support team claim?", answer: cost((c) => c.team === "Support") },
      { text: "What did we spend in October?", answer: cost((c) => c.date.getUTCMonth() === 9) },
      {
        text: "Which office made the most claims?",
        ...top(
          claims,
          (c) => c.office,
          () => 1,
        ),
      },
      { text: "How many claims were not approved?", answer: claims.filter((c) => c.approved === "No").length },
      {
        text: "Which category cost us the most?",
        ...top(
          claims,
          (c) => c.category,
          (c) => c.cost,
        ),
      },
      { text: "What's the average salary in Leeds?", answer: sum(inLeeds, (s) => s.salary) / inLeeds.length },
      { text: "How much have we spent altogether?", answer: cost(() => true) },
      { text: "How many people work in Design?", answer: staff.filter((s) => s.team === "Design").length },
      {
        text: "Who claimed the most money?",
        ...top(
          claims,
          (c) => c.id,
          (c) => c.cost,
        ),
      },
      { text: "How much went on travel?", answer: cost((c) => c.category === "Travel") },
    ],
  };
}

/** Prompts are tuned on `expenses`, so that `sales` stays a fair test. */
export const WORKBOOKS = { sales, expenses };
