package inputformat.bridge.mapper;

import inputformat.bridge.code.SourceCompiler;
import inputformat.bridge.code.UserClasses;
import inputformat.bridge.code.UserCode;
import inputformat.bridge.protocol.FailureException;
import java.io.File;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Resolves a job's `mapper`, which is a source file path or a class name, to a Mapper class. */
public final class MapperClassResolver {

  private static final String[] BUILTIN_PACKAGES = {
    "org.apache.hadoop.mapreduce.",
    "org.apache.hadoop.mapreduce.lib.map.",
    "org.apache.hadoop.mapreduce.lib.chain.",
    "org.apache.hadoop.mapreduce.lib.fieldsel.",
    "org.apache.hadoop.mapred.lib.",
  };

  private MapperClassResolver() {}

  public static boolean implementsApi(Class<?> type, boolean isMapredApi) {
    return (
      isMapredApi ? org.apache.hadoop.mapred.Mapper.class : org.apache.hadoop.mapreduce.Mapper.class
    ).isAssignableFrom(type);
  }

  private static boolean isMapper(Class<?> type) {
    return (
      (implementsApi(type, true) || implementsApi(type, false)) && !Modifier.isAbstract(type.getModifiers())
    );
  }

  private static FailureException createException(String code, String message) {
    return new FailureException(code, message);
  }

  public static Class<?> resolveMapperClass(String mapper, UserClasses classes, ClassLoader loader)
    throws Exception {
    Class<?> mapperClass = mapper.endsWith(".java")
      ? findMapperInSource(new File(mapper), classes, loader)
      : findMapperByName(mapper, classes, loader);
    if (mapperClass == null || !isMapper(mapperClass)) throw createException("not-a-mapper", mapper);
    if (mapperClass.isMemberClass() && !Modifier.isStatic(mapperClass.getModifiers())) throw createException(
      "inner-mapper",
      mapperClass.getName()
    );
    return mapperClass;
  }

  private static Class<?> findMapperByName(String name, UserClasses classes, ClassLoader loader)
    throws FailureException {
    List<String> candidateNames = new ArrayList<>(UserCode.getCandidateNames(name));
    for (String className : new TreeSet<>(classes.compiledClasses.keySet()))
      if (className.replace('$', '.').endsWith("." + name.replace('$', '.'))) candidateNames.add(className);
    for (String packagePrefix : BUILTIN_PACKAGES) candidateNames.add(packagePrefix + name);
    Class<?> mapperClass = UserCode.loadFirstClass(candidateNames, loader);
    if (mapperClass == null) throw createException("no-mapper", name);
    return mapperClass;
  }

  /**
   * Returns the Mapper named after `source`, or else the only Mapper in that file, or null if it has none.
   */
  private static Class<?> findMapperInSource(File source, UserClasses classes, ClassLoader loader)
    throws Exception {
    List<Class<?>> mapperClasses = new ArrayList<>();
    for (String name : new TreeSet<>(classes.compiledClasses.keySet())) {
      if (!source.getPath().equals(SourceCompiler.SOURCE_PATH_BY_CLASS.get(name))) continue;
      Class<?> type = loader.loadClass(name);
      if (!isMapper(type) || type.isAnonymousClass()) continue;
      if (source.getName().equals(type.getSimpleName() + ".java")) return type;
      mapperClasses.add(type);
    }
    if (mapperClasses.size() > 1) throw createException(
      "several-mappers",
      mapperClasses.stream().map(Class::getSimpleName).collect(Collectors.joining(", "))
    );
    return mapperClasses.isEmpty() ? null : mapperClasses.get(0);
  }
}
