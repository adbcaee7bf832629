package dev.treadle.cli;

import static dev.treadle.testing.Checkout.finish;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The launcher in a checkout that has never been built, on a path with spaces. */
class FirstUseIT {
    private static final String CLASSES =
            Path.of("target", "test-classes").toAbsolutePath().toString();
    private static final String RAN = "main true true\n";

    @TempDir
    Path directory;

    private Checkout fresh;

    @BeforeEach
    void copyTheSources() throws Exception {
        fresh = new Checkout(Files.createDirectory(directory.resolve("my check out")));
        String copy =
                "tar -cf - treadle .mvn pom.xml core/pom.xml core/src/main cli/pom.xml cli/src/main | tar -xf - -C \"$0\"";
        finish(new ProcessBuilder("sh", "-c", copy, fresh.root().toString())
                        .directory(Checkout.THIS.root().toFile()))
                .successfulOut();
    }

    @Test
    void recoversFromFailedAndKilledBuildsThenBuildsOnceForTwoLaunchers() throws Exception {
        Path broken = Files.writeString(fresh.root().resolve("core/src/main/java/dev/treadle/Broken.java"), "class {");
        Result failed = finish(probe());
        assertThat(failed.status()).isEqualTo(1);
        assertThat(failed.out()).isEmpty();
        assertThat(failed.err()).contains("Broken.java", "treadle: the build failed");
        Files.delete(broken);

        try (var killed = new Running(withMaven("echo half way; exec sleep 100"))) {
            killed.awaitOutput("half way");
        }

        ProcessBuilder withCollector = probe();
        withCollector.environment().put("JAVA_TOOL_OPTIONS", "-XX:+UseG1GC"); // Maven's own differs.
        try (var first = new Running(withCollector);
                var second = new Running(withCollector)) {
            assertThat(first.await().successfulOut()).isEqualTo(RAN);
            assertThat(second.await().successfulOut()).isEqualTo(RAN);
            if (System.getProperty("os.name").equals("Linux")) {
                assertThat(first.err() + second.err()).containsOnlyOnce("treadle: building");
                try (Stream<Path> left = Files.list(fresh.root().resolve(".treadle"))) {
                    assertThat(left.map(path -> path.getFileName().toString().replaceFirst("jdk-25.*", "archive")))
                            .containsExactlyInAnyOrder("lock", "treadle.jar", "archive");
                }
            }
        }
        assertThat(finish(probe())).isEqualTo(new Result(0, RAN, ""));

        Files.delete(fresh.root().resolve("core/src/main/java/dev/treadle/Go.java"));
        assertThat(finish(withMaven("exit 1")).err()).contains("treadle: building");
    }

    @Test
    void passesOverAnOlderJdk() throws Exception {
        Path old = directory.resolve("jdk-17");
        executable(old.resolve("bin/java"), "exit 17");
        executable(old.resolve("bin/javac"), "exit 17");
        Files.writeString(old.resolve("release"), "JAVA_VERSION=\"17.0.25\"\n");
        // One of the places that the launcher searches, for a machine whose JDK 25 is in none of the others.
        Path jdks = Files.createDirectory(directory.resolve(".jdks"));
        Files.createSymbolicLink(jdks.resolve("25"), Path.of(System.getProperty("java.home")));

        ProcessBuilder command = withMaven("cat \"$JAVA_HOME/release\"; exit 1");
        command.environment().put("HOME", directory.toString());
        command.environment().put("JAVA_HOME", old.toString());
        prependToPath(command, old.resolve("bin"));

        assertThat(finish(command).err()).contains("JAVA_VERSION=\"25");
    }

    @Test
    void saysHowToGetMavenWhenItCannotInstallIt() throws Exception {
        Path bin = Files.createDirectory(directory.resolve("bin"));
        String link = "for program in bash mkdir readlink; do ln -s \"$(command -v $program)\" \"$0\"; done";
        finish(new ProcessBuilder("sh", "-c", link, bin.toString())).successfulOut();
        ProcessBuilder command = probe();
        command.environment().put("PATH", bin.toString());
        command.environment().put("XDG_CACHE_HOME", directory.toString());

        Result result = finish(command);

        assertThat(result.err()).startsWith("treadle: found no Maven. Install it");
        assertThat(result.status()).isEqualTo(1);
    }

    private ProcessBuilder probe() {
        return fresh.treadle("run", "-cp", CLASSES, Probe.class.getName(), "thread");
    }

    private ProcessBuilder withMaven(String script) throws Exception {
        executable(directory.resolve("maven/mvn"), script);
        ProcessBuilder command = probe();
        prependToPath(command, directory.resolve("maven"));
        return command;
    }

    private static void prependToPath(ProcessBuilder command, Path bin) {
        command.environment().merge("PATH", bin.toString(), (path, first) -> first + File.pathSeparator + path);
    }

    private static void executable(Path file, String script) throws Exception {
        Files.createDirectories(file.getParent());
        Files.writeString(file, "#!/bin/sh\n" + script + "\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }
}
