package dev.treadle.dist;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds new projects from the docs' own text, and replays a failure with the command that it prints. */
class SetUpIT {
    private static final String VERSION = System.getProperty("projectVersion");
    private static final Pattern HINT = Pattern.compile("@Explore\\(replay = \\d+\\), or (.*)");

    /** Stands in for the user's local repository, which must stay as it is. */
    @TempDir
    Path repository;

    @TempDir
    Path project;

    @BeforeEach
    void installTreadleAndWriteATest() throws IOException {
        install("treadle-parent", "pom", Path.of("../pom.xml"));
        install("treadle", "pom", Path.of("../core/pom.xml"));
        install("treadle", "jar", ChildJvm.treadleJar());
        install("treadle-junit", "pom", Path.of("../junit/pom.xml"));
        install("treadle-junit", "jar", Path.of("../junit/target/treadle-junit-" + VERSION + ".jar"));
        write("src/test/java/shop/BankTest.java", """
                package shop;

                import dev.treadle.*;
                import dev.treadle.junit.*;
                import dev.treadle.sync.*;

                class BankTest {
                    %s

                    @Explore(seeds = 1)
                    void other() {}

                    @org.junit.jupiter.api.AfterEach
                    void showTheSeed(org.junit.jupiter.api.TestInfo test) throws java.io.IOException {
                        var name = test.getTestMethod().get().getName() + "-" + System.getProperty("treadle.test.seed");
                        java.nio.file.Files.writeString(java.nio.file.Path.of(name + ".ran"), "");
                    }
                }
                """.formatted(Docs.block("testing.md", "Seeded schedules", "java")));
    }

    /** It uses the Maven that runs this build, which on Debian 12 is 3.8. */
    @Test
    void maven() throws Exception {
        write("pom.xml", """
                <project>
                  <modelVersion>4.0.0</modelVersion>
                  <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
                  %s
                </project>
                """.formatted(Docs.block("testing.md", "Set-up", "xml")));
        // What this build has downloaded is copied from its repository, which is only read.
        String cache = "<id>cache</id><url>%s</url><snapshots><enabled>false</enabled></snapshots>"
                        .formatted(
                                Path.of(System.getProperty("localRepository")).toUri())
                + "<releases><checksumPolicy>ignore</checksumPolicy></releases>";
        write("settings.xml", """
                <settings><profiles><profile>
                  <activation><activeByDefault>true</activeByDefault></activation>
                  <repositories><repository>%s</repository></repositories>
                  <pluginRepositories><pluginRepository>%1$s</pluginRepository></pluginRepositories>
                </profile></profiles></settings>
                """.formatted(cache));
        String path = Path.of(System.getProperty("mavenHome"), "bin") + ":" + System.getenv("PATH");
        failsAndReplays(
                "mvn test",
                "-B -ntp -gs settings.xml",
                Map.of("PATH", path, "MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"));
    }

    @Test
    void gradle() throws Exception {
        var lookUp = new ProcessBuilder("sh", "-c", "command -v gradle");
        assumeTrue(System.getenv("CI") != null || Checkout.finish(lookUp).status() == 0, "needs Gradle 9.1 or later");
        write("settings.gradle.kts", "");
        write("build.gradle.kts", Docs.block("testing.md", "Set-up", "kotlin"));
        write("gradle.properties", "org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        String home = Path.of("target/gradle-home").toAbsolutePath().toString();
        failsAndReplays(
                "gradle test",
                "--no-daemon --console=plain",
                Map.of("GRADLE_USER_HOME", home, "GRADLE_OPTS", "-XX:TieredStopAtLevel=1"));
    }

    private void failsAndReplays(String command, String flags, Map<String, String> environment) throws Exception {
        String hint = hint(run(command + " " + flags, environment));
        assertThat(hint).startsWith(command + " ");
        String seed = hint.substring(hint.lastIndexOf('=') + 1);
        assertThat(project.resolve("other-null.ran")).exists();

        assertThat(hint(run(hint + " " + flags, environment))).isEqualTo(hint);
        assertThat(project.resolve("transfers-" + seed + ".ran")).exists();
        assertThat(project.resolve("other-" + seed + ".ran")).doesNotExist();
    }

    private static String hint(Result build) {
        String printed = build.out() + build.err();
        assertThat(printed).contains("Deadlock: all goroutines are blocked").containsPattern(HINT);
        assertThat(build.status()).as(printed).isEqualTo(1);
        return HINT.matcher(printed).results().findFirst().orElseThrow().group(1);
    }

    private Result run(String command, Map<String, String> environment) throws Exception {
        var builder = new ProcessBuilder("sh", "-c", command + " \"$0\"", "-Dmaven.repo.local=" + repository);
        builder.directory(project.toFile()).environment().putAll(environment);
        builder.environment().keySet().removeIf(name -> name.matches("MAVEN_(ARGS|CMD_LINE_ARGS|.*BASEDIR)"));
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        // Even with --no-daemon Gradle forks one, which ends just after its client.
        var helpers = new HashSet<ProcessHandle>();
        try (var child = new Running(builder)) {
            long deadline = System.nanoTime() + MINUTES.toNanos(5); // Its first run downloads plugins.
            while (!child.process().waitFor(Duration.ofMillis(200)) && System.nanoTime() - deadline < 0) {
                child.process().descendants().forEach(helpers::add);
            }
            return child.await();
        } finally {
            helpers.forEach(ProcessHandle::destroyForcibly);
        }
    }

    private void install(String artifact, String type, Path file) throws IOException {
        Path directory = Files.createDirectories(repository.resolve("dev/treadle", artifact, VERSION));
        Files.copy(file, directory.resolve(artifact + "-" + VERSION + "." + type));
    }

    private void write(String name, String text) throws IOException {
        Path file = project.resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, text);
    }
}
