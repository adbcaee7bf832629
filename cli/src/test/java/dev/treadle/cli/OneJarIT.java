package dev.treadle.cli;

import static dev.treadle.cli.ControlSocketIT.assertFails;
import static dev.treadle.testing.Checkout.finish;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** An image as a container has it: a runtime of three modules, one renamed jar, and nothing on the PATH. */
@Timeout(120)
@EnabledOnOs(OS.LINUX)
class OneJarIT {
    private static final int NOBODY = 65534;
    private static final List<String> AS_NOBODY =
            List.of("/usr/bin/setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups");

    @TempDir
    static Path image;

    private static Path jar;
    private Path sockets;

    @BeforeAll
    static void build() throws IOException {
        String[] link = {"--add-modules", "java.instrument,java.management", "--output", image + "/jre"};
        assertThat(ToolProvider.findFirst("jlink").orElseThrow().run(System.out, System.err, link))
                .isZero();
        jar = Files.copy(Path.of("target/treadle.jar"), image.resolve("the agent.jar"));
        Path program = Path.of(Waiter.class.getName().replace('.', '/') + ".class");
        Files.createDirectories(image.resolve(program).getParent());
        Files.copy(Path.of("target/test-classes").resolve(program), image.resolve(program));
        try (Stream<Path> files = Files.walk(image)) {
            for (Path file : files.toList()) {
                Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
            }
        }
    }

    @BeforeEach
    void makeADirectoryForSockets() throws IOException {
        sockets = Files.createTempDirectory(image, "");
        Files.setPosixFilePermissions(sockets, PosixFilePermissions.fromString("rwxrwxrwx"));
    }

    /** Prints whether it sees the commands, and waits. */
    static final class Waiter {
        public static void main(String[] args) throws InterruptedException {
            Thread waiter = Thread.startVirtualThread(() -> LockSupport.park());
            while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
            System.out.println("ready " + ClassLoader.getSystemResource("picocli/CommandLine.class"));
            Thread.sleep(300_000);
        }
    }

    @Test
    void theJarIsTheMavenArtifactAndTwoMoreFiles() throws Exception {
        List<String> added = new ArrayList<>(files(jar));
        assertThat(added).containsAll(files(ChildJvm.treadleJar())).contains("module-info.class");
        added.removeAll(files(ChildJvm.treadleJar()));
        assertThat(added).containsExactlyInAnyOrder("META-INF/treadle/commands.jar", "META-INF/treadle/NOTICE");
        assertFails(finish(java(List.of(), "-jar", ChildJvm.treadleJar().toString(), "ps")), "has no commands");
    }

    @Test
    void commandsNeedNoPidThoughTheyInheritTheAgentsFlag() throws Exception {
        assertFails(run("dump"), "found no program that runs on Treadle");
        try (Running program = start(List.of())) {
            assertThat(program.out()).isEqualTo("ready null\n");
            Path trace = sockets.resolve("inherited.jfr");
            ProcessBuilder doctor = java(List.of(), "-jar", jar.toString(), "doctor", "--seconds", "1");
            String flags = "'-javaagent:" + jar + "' -Dtreadle.control.dir=" + sockets + " -Dtreadle.trace=" + trace;
            doctor.environment().put("JAVA_TOOL_OPTIONS", flags);
            assertThat(finish(doctor).successfulOut()).contains("Goroutines: 1.");
            assertThat(trace).doesNotExist();

            Path profile = sockets.resolve("goroutine.pb.gz");
            var _ = run("profile", "goroutine", "-o", profile.toString()).successfulOut();
            assertThat(finish(java(List.of(), "-jar", jar.toString(), "view", profile.toString()))
                            .err())
                    .isEqualTo("treadle: wrote " + sockets.resolve("goroutine.html") + "\n");

            // One module is missing in the program, and one in the command.
            assertFails(run("profile", "cpu", "-o", profile.toString()), "lacks the module jdk.jfr");
            String recording = "src/test/resources/dev/treadle/cli/trace/version-2.jfr";
            assertFails(
                    finish(java(List.of(), "-jar", jar.toString(), "view", "--summary", recording)),
                    "lacks the module jdk.jfr");

            try (Running second = start(List.of())) {
                assertThat(run("dump").err()).contains("2 programs run on Treadle", pid(program), pid(second));
            }
        }
    }

    @Test
    void rootExaminesAnotherUsersProcessButFollowsNoLinkOfTheirs() throws Exception {
        assumeTrue(System.getProperty("user.name").equals("root"), "needs root");
        try (Running program = start(AS_NOBODY);
                var roots = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            assertThat(run("dump").successfulOut()).contains("OneJarIT$Waiter.lambda$main$0");

            Path socket = sockets.resolve("treadle-" + NOBODY).resolve(pid(program) + ".sock");
            roots.bind(UnixDomainSocketAddress.of(sockets.resolve("roots"))).configureBlocking(false);
            Files.delete(socket);
            Files.createSymbolicLink(socket, sockets.resolve("roots"));
            assertFails(run("dump", pid(program)), "is not a socket of the user");
            assertThat(roots.accept()).isNull();
        }
        String self = String.valueOf(ProcessHandle.current().pid());
        assertFails(
                finish(java(AS_NOBODY, "-jar", jar.toString(), "dump", self, "--dir", sockets.toString())),
                "belongs to root. Run the command as that user");
    }

    private Running start(List<String> wrapper) throws Exception {
        var program = new Running(java(
                wrapper,
                "-javaagent:" + jar,
                "-Dtreadle.control.dir=" + sockets,
                "-cp",
                image.toString(),
                Waiter.class.getName()));
        try {
            program.awaitOutput("ready");
            Await.until(() -> Stream.of(sockets.toFile().listFiles())
                    .anyMatch(user -> Files.exists(user.toPath().resolve(pid(program) + ".sock"))));
            return program;
        } catch (Throwable e) {
            program.close();
            throw e;
        }
    }

    private Result run(String... args) throws Exception {
        ProcessBuilder command = java(List.of(), "-jar", jar.toString());
        command.command().addAll(List.of(args));
        command.command().addAll(List.of("--dir", sockets.toString()));
        return finish(command);
    }

    private static ProcessBuilder java(List<String> wrapper, String... args) {
        var words = new ArrayList<>(wrapper);
        words.addAll(List.of(image + "/jre/bin/java", "-XX:TieredStopAtLevel=1"));
        words.addAll(List.of(args));
        var command = new ProcessBuilder(words);
        command.environment().clear();
        command.environment().put("PATH", image.toString());
        return command;
    }

    private static String pid(Running program) {
        return String.valueOf(program.process().pid());
    }

    private static List<String> files(Path archive) throws IOException {
        try (var file = new JarFile(archive.toFile())) {
            return file.stream()
                    .filter(entry -> !entry.isDirectory())
                    .map(JarEntry::getName)
                    .toList();
        }
    }
}
