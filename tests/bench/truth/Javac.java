// Truth from javac, which attributes all sources of a repository together.
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import java.util.regex.Pattern;
import javax.lang.model.element.*;
import javax.lang.model.type.TypeKind;
import javax.tools.*;

public class Javac {
  static Path root;
  static Trees trees;
  static Map<Element, String> places = new HashMap<>();

  static String place(CompilationUnitTree unit, long position) {
    Path file = root.relativize(Path.of(unit.getSourceFile().toUri()));
    return "\"" + file + "\", " + unit.getLineMap().getLineNumber(position);
  }

  static String qualified(Element element) {
    Element owner = element.getEnclosingElement();
    if (owner instanceof PackageElement) return element.getSimpleName().toString();
    boolean named = owner instanceof TypeElement && owner.getSimpleName().length() > 0;
    String outer = named ? qualified(owner) : null;
    return outer == null ? null : outer + "." + element.getSimpleName();
  }

  static void declare(TreePath path, String text, Tree after) {
    Element element = trees.getElement(path);
    if (element == null || element.getKind() == ElementKind.CONSTRUCTOR) return;
    CompilationUnitTree unit = path.getCompilationUnit();
    SourcePositions positions = trees.getSourcePositions();
    long start = Math.max(positions.getStartPosition(unit, path.getLeaf()), positions.getEndPosition(unit, after));
    var name = Pattern.compile("\\b" + Pattern.quote(element.getSimpleName().toString()) + "\\b").matcher(text);
    if (start < 0 || !name.find((int) start)) return;
    places.put(element, place(unit, name.start()));
    boolean constant = element.getModifiers().containsAll(Set.of(Modifier.STATIC, Modifier.FINAL));
    boolean symbol = !(element instanceof VariableElement) || (element.getKind() == ElementKind.FIELD && constant);
    if (symbol && qualified(element) != null && element.getSimpleName().length() > 0)
      System.out.println("[\"symbol\", " + places.get(element) + ", \"" + qualified(element) + "\"]");
  }

  static void use(TreePath path, Name name) {
    long end = trees.getSourcePositions().getEndPosition(path.getCompilationUnit(), path.getLeaf());
    Element element = trees.getElement(path);
    boolean known = element != null && element.asType().getKind() != TypeKind.ERROR;
    String target = known ? places.getOrDefault(element, "\"\", 0") : "null, 0";
    if (end > 0)
      System.out.println("[\"use\", " + place(path.getCompilationUnit(), end - 1) + ", \"" + name + "\", " + target + "]");
  }

  public static void main(String[] arguments) throws Exception {
    root = Path.of(arguments[0]).toRealPath();
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    List<Path> files = Files.walk(root)
        .filter(each -> each.toString().endsWith(".java") && !each.endsWith("module-info.java")).toList();
    var sources = compiler.getStandardFileManager(null, null, null).getJavaFileObjectsFromPaths(files);
    var options = List.of("-proc:none", "-encoding", "UTF-8", "-XDshould-stop.ifError=FLOW", "-Xmaxerrs", "1000000");
    JavacTask task = (JavacTask) compiler.getTask(null, null, fault -> {}, options, null, sources);
    var units = task.parse();
    task.analyze();
    trees = Trees.instance(task);
    for (CompilationUnitTree unit : units) {
      String text = unit.getSourceFile().getCharContent(true).toString();
      new TreePathScanner<Void, Void>() {
        public Void visitClass(ClassTree tree, Void none) {
          declare(getCurrentPath(), text, tree.getModifiers());
          return super.visitClass(tree, none);
        }
        public Void visitMethod(MethodTree tree, Void none) {
          declare(getCurrentPath(), text, tree.getReturnType());
          return super.visitMethod(tree, none);
        }
        public Void visitVariable(VariableTree tree, Void none) {
          declare(getCurrentPath(), text, tree.getType());
          return super.visitVariable(tree, none);
        }
      }.scan(unit, null);
    }
    for (CompilationUnitTree unit : units) {
      new TreePathScanner<Void, Void>() {
        public Void visitIdentifier(IdentifierTree tree, Void none) {
          use(getCurrentPath(), tree.getName());
          return null;
        }
        public Void visitMemberSelect(MemberSelectTree tree, Void none) {
          use(getCurrentPath(), tree.getIdentifier());
          return super.visitMemberSelect(tree, none);
        }
        public Void visitMemberReference(MemberReferenceTree tree, Void none) {
          use(getCurrentPath(), tree.getName());
          return super.visitMemberReference(tree, none);
        }
      }.scan(unit, null);
    }
  }
}
