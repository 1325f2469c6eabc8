package inputformat.bridge.code;

import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.Classpath;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.FailureException;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringWriter;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Compiles the requested user source files, and the source files that they depend on, in memory. */
public final class SourceCompiler {

  public static final Map<String, String> SOURCE_PATH_BY_CLASS = new ConcurrentHashMap<>();
  private static final Pattern PACKAGE_DECLARATION = Pattern.compile("(?m)^\\s*package\\s+([\\w.]+)\\s*;");
  /** Cached, because indexing Hadoop's jars takes longer than compiling a reader. */
  private static StandardJavaFileManager standardFileManager;

  /** The source files with bytes that are invalid in `encoding`. Such bytes are harmless in a comment. */
  private static final Set<String> UNMAPPABLE_FILES = new LinkedHashSet<>();

  private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
  private final Set<String> sourceRoots = new LinkedHashSet<>();
  final StaleClassDetector staleClassDetector = new StaleClassDetector(sourceRoots);
  private final List<String> classPath = new ArrayList<>();
  private final String encoding;
  private final String lombokJar;

  /** `formatSource` is the InputFormat's source file, or null. */
  SourceCompiler(Classpath classpath, File formatSource) throws IOException {
    if (formatSource != null) sourceRoots.add(getSourceRoot(formatSource));
    sourceRoots.addAll(classpath.sourceRoots);
    classPath.addAll(classpath.directories);
    classPath.addAll(classpath.jars);
    encoding = classpath.encoding;
    lombokJar = classPath
      .stream()
      .filter(jar -> new File(jar).getName().matches("lombok(-[\\d.]+)?\\.jar"))
      .findFirst()
      .orElse(null);
  }

  /** Adds the source root that contains `source` to the source path. */
  void addSourceRoot(File source) throws IOException {
    sourceRoots.add(getSourceRoot(source));
  }

  private static String readSource(File source) throws IOException {
    return new String(Files.readAllBytes(source.toPath()), StandardCharsets.ISO_8859_1);
  }

  /** Returns the package name of `source` with a trailing dot, or an empty string for the default package. */
  static String readPackagePrefix(File source) throws IOException {
    Matcher matcher = PACKAGE_DECLARATION.matcher(readSource(source));
    return matcher.find() ? matcher.group(1) + "." : "";
  }

  private static String getSourceRoot(File source) throws IOException {
    String suffix = ("." + readPackagePrefix(source))
      .replaceFirst("\\.$", "")
      .replace('.', File.separatorChar);
    String directory = source.getParent();
    return directory.endsWith(suffix)
      ? directory.substring(0, directory.length() - suffix.length())
      : directory;
  }

  /**
   * Returns the source file named after `className` or its top-level class, or null if no source root has
   * one.
   */
  File findSourceFile(String className) {
    String path = className.replaceFirst("\\$.*", "").replace('.', '/') + ".java";
    return sourceRoots
      .stream()
      .map(root -> new File(root, path))
      .filter(File::isFile)
      .findFirst()
      .orElse(null);
  }

  private static JavaFileObject createInMemorySource(String className, String source) {
    String path = "/" + className.replace('.', '/') + ".java";
    return new SimpleJavaFileObject(new File(path).toURI(), JavaFileObject.Kind.SOURCE) {
      @Override
      public CharSequence getCharContent(boolean ignoreErrors) {
        return source;
      }
    };
  }

  /**
   * Returns the bytecode by class name. `source` may be null. `extraSources` maps class names to additional
   * source code.
   */
  Map<String, byte[]> compile(File source, Map<String, String> extraSources)
    throws IOException, FailureException {
    return compileFiles(
      source == null ? Collections.emptyList() : Collections.singletonList(source),
      extraSources
    );
  }

  Map<String, byte[]> compileFiles(List<File> requestedFiles, Map<String, String> extraSources)
    throws IOException, FailureException {
    Set<File> sourceFiles = new LinkedHashSet<>(requestedFiles);
    synchronized (SourceCompiler.class) {
      if (standardFileManager == null) standardFileManager = compiler.getStandardFileManager(
        diagnostic ->
          UNMAPPABLE_FILES.add(diagnostic.getSource() == null ? "" : diagnostic.getSource().getName()),
        null,
        null
      );
      UNMAPPABLE_FILES.clear();
      while (true) {
        Watchdog.recordHeartbeat();
        CompilerPass pass = new CompilerPass();
        boolean isSuccessful = pass.run(sourceFiles, extraSources);
        if (sourceFiles.addAll(pass.findLombokSources())) continue;
        if (isSuccessful) return validateStringConstants(pass.classes);
        throw pass.createCompileException(requestedFiles.isEmpty() ? null : requestedFiles.get(0));
      }
    }
  }

  private static Map<String, byte[]> validateStringConstants(Map<String, byte[]> classes)
    throws FailureException {
    String replacementCharacter = new String(
      "\ufffd".getBytes(StandardCharsets.UTF_8),
      StandardCharsets.ISO_8859_1
    );
    for (Map.Entry<String, byte[]> entry : classes.entrySet()) {
      String source = SOURCE_PATH_BY_CLASS.get(entry.getKey());
      if (
        UNMAPPABLE_FILES.contains(source) &&
        new String(entry.getValue(), StandardCharsets.ISO_8859_1).contains(replacementCharacter)
      ) throw new FailureException("unmappable", source);
    }
    return classes;
  }

  /** One invocation of the compiler, which collects the class files in memory. */
  private final class CompilerPass extends ForwardingJavaFileManager<JavaFileManager> {

    final Map<String, byte[]> classes = new ConcurrentHashMap<>();
    private final DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
    /** The source files of every package that the compiler has listed. */
    private final List<File> listedSources = new ArrayList<>();
    private final StringWriter log = new StringWriter();

    CompilerPass() {
      super(standardFileManager);
    }

    boolean run(Set<File> sourceFiles, Map<String, String> extraSources) throws IOException {
      List<String> options = new ArrayList<>(
        Arrays.asList("-g", "-nowarn", "-Xprefer:source", "-implicit:class")
      );
      options.addAll(
        Arrays.asList("-encoding", encoding, "-sourcepath", String.join(File.pathSeparator, sourceRoots))
      );
      options.addAll(Arrays.asList("-classpath", String.join(File.pathSeparator, classPath)));
      // Only Lombok is enabled. Any other annotation processor would write files to the working directory.
      options.addAll(
        lombokJar == null
          ? Arrays.asList("-proc:none")
          : Arrays.asList("-processorpath", lombokJar, "-verbose")
      );
      List<JavaFileObject> compilationUnits = new ArrayList<>();
      standardFileManager.getJavaFileObjectsFromFiles(sourceFiles).forEach(compilationUnits::add);
      extraSources.forEach((name, text) -> compilationUnits.add(createInMemorySource(name, text)));
      try {
        return compiler.getTask(log, this, diagnostics, options, null, compilationUnits).call();
      } finally {
        standardFileManager.flush();
      }
    }

    /**
     * Returns the loaded source files that use Lombok. Lombok processes only files that are passed to the
     * compiler explicitly, so implicitly loaded files need another pass.
     */
    List<File> findLombokSources() throws IOException {
      List<File> lombokSources = new ArrayList<>();
      String compilerLog = log.toString();
      for (File source : listedSources)
        if (
          compilerLog.contains(source.getName()) && readSource(source).contains("lombok")
        ) lombokSources.add(source);
      return lombokSources;
    }

    @Override
    public Iterable<JavaFileObject> list(
      Location location,
      String packageName,
      Set<JavaFileObject.Kind> kinds,
      boolean recurse
    ) throws IOException {
      Iterable<JavaFileObject> listedFiles = super.list(location, packageName, kinds, recurse);
      if (lombokJar != null && location == StandardLocation.SOURCE_PATH) listedFiles.forEach(source ->
        listedSources.add(new File(source.getName()))
      );
      if (location != StandardLocation.CLASS_PATH) return listedFiles;
      List<JavaFileObject> upToDateFiles = new ArrayList<>();
      for (JavaFileObject file : listedFiles) {
        // A class in a jar is never stale, and creating its URI is slow.
        boolean isStale =
          !file.getName().contains(".jar(") &&
          file.getKind() == JavaFileObject.Kind.CLASS &&
          staleClassDetector.isStale(file.toUri(), inferBinaryName(location, file));
        if (!isStale) upToDateFiles.add(file);
      }
      return upToDateFiles;
    }

    @Override
    public JavaFileObject getJavaFileForOutput(
      Location location,
      String name,
      JavaFileObject.Kind kind,
      FileObject source
    ) {
      if (source != null && !(source instanceof SimpleJavaFileObject)) SOURCE_PATH_BY_CLASS.put(
        name,
        source.getName()
      );
      return new SimpleJavaFileObject(URI.create("memory:/class"), kind) {
        @Override
        public OutputStream openOutputStream() {
          return new ByteArrayOutputStream() {
            @Override
            public void close() {
              classes.put(name, toByteArray());
            }
          };
        }
      };
    }

    FailureException createCompileException(File source) {
      List<Failure.SourceLocation> errors = new ArrayList<>();
      String code = "compile";
      for (Diagnostic<? extends JavaFileObject> diagnostic : diagnostics.getDiagnostics()) {
        if (diagnostic.getKind() != Diagnostic.Kind.ERROR) continue;
        String path =
          diagnostic.getSource() == null ? String.valueOf(source) : diagnostic.getSource().getName();
        String text = diagnostic.getMessage(null).replaceAll("\\s*\\R\\s*", "; ");
        if (
          diagnostic.getCode().startsWith("compiler.err.cant.resolve") &&
          text.matches(".*symbol: +class .*") &&
          errors.isEmpty()
        ) code = "missing-class";
        if (
          diagnostic.getCode().equals("compiler.err.doesnt.exist") &&
          (text.contains(".") || isInImport(diagnostic))
        ) code = "missing-package";
        Failure.SourceLocation location = new Failure.SourceLocation(path, diagnostic.getLineNumber(), text);
        location.column = Math.max(1, diagnostic.getColumnNumber());
        errors.add(location);
      }
      Failure failure = new Failure(code, "");
      failure.kind = "compile";
      failure.compileErrors = errors;
      return new FailureException(failure);
    }

    /**
     * Returns whether `error` is on an import line. The compiler also reports a misspelled name before a dot
     * as a missing package.
     */
    private boolean isInImport(Diagnostic<? extends JavaFileObject> error) {
      try {
        String precedingText = error
          .getSource()
          .getCharContent(true)
          .subSequence(0, (int) error.getPosition())
          .toString();
        return precedingText.substring(precedingText.lastIndexOf('\n') + 1).contains("import ");
      } catch (IOException ignored) {
        return false;
      }
    }
  }
}
