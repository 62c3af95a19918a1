// Truth from the TypeScript checker. Packages of the repository are mapped to their sources.
const ts = require("typescript");
const fs = require("fs");
const path = require("path");

const root = path.resolve(process.argv[2]);
const find = (ends) => ts.sys.readDirectory(root, ends, ["**/node_modules"]);
const paths = {};
for (const file of find([".json"]).filter((each) => path.basename(each) === "package.json")) {
  const { name } = JSON.parse(fs.readFileSync(file, "utf8"));
  const sources = path.join(path.dirname(file), "src");
  if (name) paths[name] = [sources, path.join(sources, name)];
}
const program = ts.createProgram(find([".ts", ".tsx", ".js", ".jsx", ".mjs"]), {
  allowJs: true, jsx: ts.JsxEmit.Preserve, target: ts.ScriptTarget.ESNext, types: [], paths,
  module: ts.ModuleKind.Preserve, experimentalDecorators: true, strict: true,
});
const checker = program.getTypeChecker();
const print = (...row) => console.log(JSON.stringify(row));

function place(node) {
  const file = node.getSourceFile();
  const inside = file.fileName.startsWith(root + "/");
  const line = file.getLineAndCharacterOfPosition(node.getStart()).line + 1;
  return [inside ? path.relative(root, file.fileName) : "", line];
}

function declare(node, owner) {
  if (ts.isVariableStatement(node)) {
    node.declarationList.declarations.forEach((each) => declare(each, owner));
  } else if (node.name && ts.isIdentifier(node.name) && !ts.isModuleDeclaration(node)) {
    const field = ts.isPropertyDeclaration(node) || ts.isPropertySignature(node);
    const imported = /^require\(/.test(node.initializer?.getText() ?? "");
    if (!field && !imported && !ts.isEnumMember(node)) {
      print("symbol", ...place(node.name), owner + node.name.text);
    }
    node.members?.forEach((each) => declare(each, `${node.name.text}.`));
  }
}

function visit(node) {
  ts.forEachChild(node, visit);
  if (!ts.isIdentifier(node) && !ts.isPrivateIdentifier(node)) return;
  const { parent } = node;
  let symbol = checker.getSymbolAtLocation(node);
  if (ts.isShorthandPropertyAssignment(parent)) {
    symbol = checker.getShorthandAssignmentValueSymbol(parent);
  } else if (ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent)) {
    symbol = checker.getTypeAtLocation(parent.parent).getProperty(node.text) ?? symbol;
  }
  if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  const names = (symbol?.declarations ?? []).map((each) => each.name ?? each);
  if (names.includes(node)) return;
  for (const name of names) print("use", ...place(node), node.text, ...place(name));
  if (!names.length) print("use", ...place(node), node.text, null, 0);
}

for (const file of program.getSourceFiles().filter((each) => each.fileName.startsWith(root + "/"))) {
  if (/\.tsx?$/.test(file.fileName)) file.statements.forEach((each) => declare(each, ""));
  visit(file);
}
