package dev.treadle.compat;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.weave.WeaveCounts;
import dev.treadle.testing.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.net.URL;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The weaver never makes a class fail verification, nor changes what reflection and serialization see. */
class CorpusIT {
    private static final String[] SHORT_LIVED = {"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"};
    private static final List<String> LIBRARIES = List.of("guava-3", "jackson-", "netty-", "spring-", "h2-", "kotlin-");

    @Test
    void everyClassIsWovenVerifiesAndLooksTheSame() throws Exception {
        List<String> stock = ChildJvm.stock()
                .flags(SHORT_LIVED)
                .run(Child.class)
                .successfulOut()
                .lines()
                .toList();
        ChildJvm.Result woven = ChildJvm.agent().flags(SHORT_LIVED).run(Child.class);
        System.out.print(woven.err());

        assertThat(stock).hasSizeGreaterThan(15_000).noneMatch(line -> line.contains("Error:"));
        assertThat(woven.successfulOut().lines().toList()).isEqualTo(stock);
        assertThat(woven.err().lines())
                .hasSize(LIBRARIES.size())
                .allMatch(line -> line.matches(".* \\d{3,} woven, 0 skipped"));
    }

    /** Prints a line for each class, and each library's counts on standard error. */
    static final class Child {
        static void main() throws IOException {
            List<File> jars = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                    .map(File::new)
                    .toList();
            var urls = new ArrayList<URL>();
            for (File jar : jars) urls.add(jar.toURI().toURL());
            var out = new StringBuilder();
            for (String library : LIBRARIES) {
                Map<String, ClassModel> classes = new TreeMap<>();
                for (File jar : jars) {
                    if (jar.getName().startsWith(library)) read(jar, classes);
                }
                try (var loader = new CorpusLoader(urls.toArray(URL[]::new), classes.values())) {
                    long woven = WeaveCounts.woven();
                    for (String name : classes.keySet()) out.append(name + " " + describe(name, loader) + "\n");
                    System.err.printf(
                            "%s %d classes, %d woven, %d skipped%n",
                            library, classes.size(), WeaveCounts.woven() - woven, WeaveCounts.skipped());
                }
            }
            System.out.print(out);
        }

        private static void read(File file, Map<String, ClassModel> classes) throws IOException {
            try (var jar = new JarFile(file)) {
                for (var entry : Collections.list(jar.entries())) {
                    if (!entry.getName().endsWith(".class") || entry.getName().contains("-")) continue;
                    ClassModel type =
                            ClassFile.of().parse(jar.getInputStream(entry).readAllBytes());
                    classes.put(type.thisClass().asInternalName().replace('/', '.'), type);
                }
            }
        }

        /** Listing the members makes the JVM verify a class. They are also all that a serialVersionUID depends on. */
        private static String describe(String name, ClassLoader loader) {
            try {
                Class<?> type = Class.forName(name, false, loader);
                List<String> members = Stream.of(
                                type.getDeclaredMethods(),
                                type.getDeclaredConstructors(),
                                type.getDeclaredFields(),
                                type.getInterfaces())
                        .flatMap(Arrays::stream)
                        .map(Object::toString)
                        .sorted()
                        .toList();
                return type.getModifiers() + " " + members.hashCode();
            } catch (ClassNotFoundException | LinkageError e) {
                return e.toString().lines().limit(7).toList().toString();
            }
        }
    }
}
