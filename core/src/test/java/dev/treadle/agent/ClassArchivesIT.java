package dev.treadle.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.internal.launch.Launcher;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Virtual threads are adopted in a JVM that starts from a CDS archive or an AOT cache. */
class ClassArchivesIT {
    private static final String AGENT = "-javaagent:" + ChildJvm.treadleJar();

    @TempDir
    Path directory;

    /** With an argument it uses the API too, which must work while it is trained. */
    static final class Program {
        static void main(String[] args) throws Exception {
            IO.println("adopted by " + Programs.onVirtualThread(Programs::scheduler));
            if (args.length > 0) IO.println("called " + Go.run(Programs::scheduler));
        }
    }

    /** An archive takes classes only from jars. */
    @BeforeEach
    void writeJar() throws IOException {
        try (var jar = new JarOutputStream(Files.newOutputStream(directory.resolve("app.jar")))) {
            for (Class<?> type : List.of(Program.class, Programs.class, ClassArchivesIT.class)) {
                jar.putNextEntry(new JarEntry(type.getName().replace('.', '/') + ".class"));
                jar.write(Programs.bytesOf(type));
            }
        }
    }

    @Test
    void aStaticArchiveMadeWithoutTheAgent() throws Exception {
        var _ = java("-XX:DumpLoadedClassList=classes", Program.class.getName()).successfulOut();
        var _ = java(
                        "-Xshare:dump",
                        "--add-modules=java.instrument",
                        "-XX:SharedClassListFile=classes",
                        "-XX:SharedArchiveFile=app.jsa")
                .successfulOut();
        var adopted = new Result(0, "adopted by treadle\n", "");
        String archive = "-XX:SharedArchiveFile=app.jsa";
        assertThat(java(AGENT, "-Xshare:on", archive, Program.class.getName())).isEqualTo(adopted);
        assertThat(java(AGENT, "-Xshare:on", archive, Launcher.class.getName(), "class", Program.class.getName()))
                .isEqualTo(adopted);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-XX:+AOTClassLinking", "-XX:-AOTClassLinking"})
    void anAotCacheTrainedWithTheFlag(String linking) throws Exception {
        Result training = java(AGENT, linking, "-XX:AOTCacheOutput=app.aot", Program.class.getName(), "api");
        assertThat(training.successfulOut()).contains("adopted by jdk", "called treadle");
        assertThat(training.err()).containsOnlyOnce("treadle: this run writes a class archive");

        assertThat(java(AGENT, "-XX:AOTMode=on", "-XX:AOTCache=app.aot", Program.class.getName(), "api"))
                .isEqualTo(new Result(0, "adopted by treadle\ncalled treadle\n", ""));
    }

    private Result java(String... arguments) throws Exception {
        var command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", "-cp", "app.jar"));
        command.addAll(List.of(arguments));
        try (var child = new ChildJvm.Running(new ProcessBuilder(command).directory(directory.toFile()))) {
            return child.await();
        }
    }
}
