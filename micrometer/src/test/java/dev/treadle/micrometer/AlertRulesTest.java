package dev.treadle.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.SchedulingGroup;
import dev.treadle.testing.ChildJvm;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AlertRulesTest {
    private static final String RULES = "../docs/prometheus/alerts.yml";
    private static final String CASES = "src/test/resources/alerts-test.yml";

    @Test
    void promtoolAcceptsThem() throws Exception {
        assertThat(promtool("check", "rules", RULES))
                .contains("SUCCESS: " + inRules("- alert: ").size() + " rules");
    }

    @Test
    void eachFiresWhenItShouldAndOnlyThen() throws Exception {
        assertThat(Files.readString(Path.of(CASES))).contains(inRules("(?<=- alert: )\\w+"));
        assertThat(promtool("test", "rules", CASES)).contains("SUCCESS");
    }

    @Test
    void everySeriesThatTheyNameIsInARealScrape() throws Exception {
        var _ = SchedulingGroup.named("scraped");
        var registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        try (var metrics = new TreadleMetrics()) {
            metrics.bindTo(registry);
            String scrape = registry.scrape();
            assertThat(inRules("treadle_\\w+(\\{.*?})?"))
                    .isNotEmpty()
                    .allSatisfy(series -> assertThat(scrape).containsPattern("(?m)^" + Pattern.quote(series) + "[ {]"));
            assertThat(scrape)
                    .contains(
                            "# TYPE treadle_scheduling_delay_seconds histogram",
                            "treadle_group_scheduling_delay_seconds_bucket{group=\"scraped\",le=\"0.02\"}",
                            "treadle_group_cpu_seconds_total{group=\"scraped\"}",
                            "treadle_scheduling_latency_total{le=\"0.001\"}");
        }
    }

    private static List<String> inRules(String regex) throws Exception {
        return Pattern.compile(regex)
                .matcher(Files.readString(Path.of(RULES)))
                .results()
                .map(MatchResult::group)
                .toList();
    }

    private static String promtool(String verb, String noun, String file) throws Exception {
        boolean installed = Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, "promtool")));
        assumeTrue(installed || System.getenv("CI") != null, "needs promtool");
        try (var tool = new ChildJvm.Running(new ProcessBuilder("promtool", verb, noun, file))) {
            return tool.await().successfulOut();
        }
    }
}
