import { createCanvas, type SKRSContext2D } from "@napi-rs/canvas";
import { type Operation, refusal } from "./operations.ts";

export interface Drawing {
  width: number;
  height: number;
  operations: Operation[];
}

type Point = [x: number, y: number];

export function paint({ width, height, operations }: Drawing): Uint8Array {
  const canvas = createCanvas(width, height);
  const pen = canvas.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, width, height);
  pen.lineCap = "round";
  pen.textBaseline = "top";
  const fromPolar = ([radius, degrees]: Point): Point => [
    width / 2 + radius * Math.cos((degrees * Math.PI) / 180),
    height / 2 - radius * Math.sin((degrees * Math.PI) / 180),
  ];
  for (const [index, operation] of operations.entries()) {
    const { type, points, polar, color = "black", alpha = 1, fill = type === "blob" } = operation;
    if (!isColour(pen, color)) throw refusal(index, `"${color}" is not a colour. Write a CSS name or #rrggbb.`);
    Object.assign(pen, { fillStyle: color, strokeStyle: color, globalAlpha: alpha, lineWidth: operation.width ?? 2 });
    pen.lineJoin = type === "rect" ? "miter" : "round";
    pen.beginPath();
    trace(pen, operation, polar ? points.map(fromPolar) : points);
    // Two points enclose nothing, so filling them would draw nothing.
    if (fill && !(type === "line" && points.length === 2)) pen.fill();
    else pen.stroke();
  }
  return canvas.toBuffer("image/png");
}

/** A canvas ignores a colour that it cannot read, and keeps the one before. */
function isColour(pen: SKRSContext2D, color: string): boolean {
  return ["#010203", "#040506"].some((before) => {
    pen.strokeStyle = before;
    pen.strokeStyle = color;
    return pen.strokeStyle !== before;
  });
}

function trace(pen: SKRSContext2D, operation: Operation, points: Point[]): void {
  const at = (index: number): Point => points[index % points.length] as Point;
  const midway = (index: number): Point => [
    (at(index)[0] + at(index + 1)[0]) / 2,
    (at(index)[1] + at(index + 1)[1]) / 2,
  ];
  const [x, y] = at(0);
  switch (operation.type) {
    case "pixel":
      for (const [left, top] of points)
        pen.fillRect(Math.round(left), Math.round(top), operation.width ?? 1, operation.width ?? 1);
      break;
    case "line":
      pen.moveTo(x, y);
      for (const point of points.slice(1)) pen.lineTo(...point);
      break;
    case "rect":
      pen.rect(x, y, at(1)[0] - x, at(1)[1] - y);
      break;
    case "circle":
      pen.arc(x, y, operation.size, 0, 2 * Math.PI);
      break;
    case "bezier":
      pen.moveTo(x, y);
      if (points.length === 3) pen.quadraticCurveTo(...at(1), ...at(2));
      else pen.bezierCurveTo(...at(1), ...at(2), ...at(3));
      break;
    case "blob":
      pen.moveTo(...midway(0));
      for (let index = 1; index <= points.length; index++) pen.quadraticCurveTo(...at(index), ...midway(index));
      break;
    case "text": {
      const { text, size = 20 } = operation;
      pen.font = `${size}px "DejaVu Sans"`;
      for (const [row, line] of text.split(/\r?\n/).entries()) pen.fillText(line, x, y + row * size * 1.2);
    }
  }
}
