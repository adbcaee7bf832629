package dev.treadle.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.Scheduler;
import dev.treadle.internal.launch.Launcher;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The agent starts in silence, or says in one line why it cannot. */
class AgentStartIT {
    private static final String AGENT = "-javaagent:" + ChildJvm.treadleJar();

    static final class Hello {
        static void main() throws Exception {
            System.out.print(Programs.onVirtualThread(Programs::scheduler));
        }
    }

    @Test
    void itMayBeGivenTwice() throws Exception {
        assertThat(ChildJvm.agent().flags(AGENT).run(Hello.class)).isEqualTo(new Result(0, "treadle", ""));
    }

    @Test
    void itsPatchesPassTheVerifier() throws Exception {
        assertThat(ChildJvm.agent()
                        .flags("-Xverify:all")
                        .run(AdoptionIT.Daemons.class)
                        .successfulOut())
                .startsWith("false main");
    }

    @Test
    void disabledItDoesNothing() throws Exception {
        assertThat(ChildJvm.agent()
                        .flags("-Dtreadle.enabled= False ", "-Dtreadle.typo", "-Dtreadle.maxProcs=none")
                        .run(Hello.class))
                .isEqualTo(new Result(0, "jdk", ""));
    }

    @Test
    void aBadSettingOrAnArgumentStopsTheProgram() throws Exception {
        assertRefused(ChildJvm.agent().flags("-Dtreadle.suspend=maybe").run(Hello.class), "treadle.suspend=maybe");
        assertRefused(ChildJvm.agent().flags("-Dtreadle.trace=True").run(Hello.class), "the name of a file");
        assertRefused(ChildJvm.stock().flags(AGENT + "=maxProcs=2").run(Hello.class), "-Dtreadle.NAME=VALUE");
    }

    static final class OwnScheduler {
        static void main() {
            try (var scheduler = Scheduler.builder().build()) {
                scheduler.go(() -> System.out.print(Programs.scheduler()));
            }
        }
    }

    @Test
    void anUnknownSettingGetsOneWarningThatNamesIt() throws Exception {
        Result result = ChildJvm.agent()
                .flags("-Dtreadle.weave=false", "-Dtreadle.spring.shedding.enabled=true")
                .run(OwnScheduler.class);
        assertThat(result.successfulOut()).isEqualTo("treadle");
        assertThat(result.err()).hasLineCount(1).startsWith("treadle: ignoring the unknown setting treadle.weave.");
    }

    @Test
    void withoutTheAgentAnUnknownSettingIsAnError() throws Exception {
        Result result = ChildJvm.library().flags("-Dtreadle.weave=false").run(OwnScheduler.class);
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.err()).contains("Unknown setting treadle.weave.");
    }

    @Test
    void aJvmWithoutContinuationsIsRefusedOrLeftAlone() throws Exception {
        ChildJvm jvm = ChildJvm.agent().flags("-XX:+UnlockExperimentalVMOptions", "-XX:-VMContinuations");
        Result warned = jvm.run(Hello.class);
        assertThat(warned.successfulOut()).startsWith("VirtualThread");
        assertThat(warned.err()).hasLineCount(1).contains("Going on without Treadle");

        assertRefused(jvm.run(Launcher.class, "class", Hello.class.getName()), "OpenJDK 25");
        assertRefused(jvm.flags("-Dtreadle.onUnsupported=fail").run(Hello.class), "OpenJDK 25");
    }

    @Test
    void jdk17IsToldWhatIsWrong() throws Exception {
        Result refused = onJdk17("-Dtreadle.onUnsupported=FAIL");
        assertRefused(refused, "needs JDK 25, but this is JDK 17");

        Result warned = onJdk17("-Dunrelated");
        assertThat(warned.successfulOut()).contains("17");
        assertThat(warned.err()).contains("needs JDK 25", "Going on without Treadle");

        Result disabled = onJdk17("-Dtreadle.enabled=false");
        assertThat(disabled.successfulOut()).contains("17");
        assertThat(disabled.err()).isEmpty();
    }

    private static void assertRefused(Result result, String words) {
        assertThat(result.status()).isEqualTo(1);
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).hasLineCount(1).startsWith("treadle: ").contains(words);
    }

    private static Result onJdk17(String flag) throws Exception {
        Optional<Path> java = findJava17();
        assumeTrue(java.isPresent() || System.getenv("CI") != null, "there is no JDK 17 in /usr/lib/jvm");
        var command = new ProcessBuilder(java.orElseThrow().toString(), AGENT, flag, "--version");
        try (var child = new ChildJvm.Running(command)) {
            return child.await();
        }
    }

    private static Optional<Path> findJava17() throws IOException {
        Path homes = Path.of("/usr/lib/jvm");
        if (!Files.isDirectory(homes)) return Optional.empty();
        try (Stream<Path> all = Files.list(homes)) {
            return all.filter(home -> home.toString().contains("-17"))
                    .map(home -> home.resolve("bin/java"))
                    .filter(Files::isExecutable)
                    .findFirst();
        }
    }
}
