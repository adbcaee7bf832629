package dev.treadle.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.SchedulingGroup;
import dev.treadle.micrometer.TreadleMetrics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.web.servlet.handler.MappedInterceptor;

class ConfigurationTest {
    private final WebApplicationContextRunner runner =
            new WebApplicationContextRunner().withConfiguration(AutoConfigurations.of(TreadleAutoConfiguration.class));

    @Test
    void keysWorkAsTypedInProperties() throws IOException {
        apply(load(new PropertiesPropertySourceLoader(), """
                treadle.spring.weights./p/{itemId}=11
                treadle.spring.weights[/p/v1.0/**]=12
                treadle.spring.weights.[/p/{id\\:[0-9]+}]=13
                treadle.spring.weights./ = 14\s
                treadle.spring.weights.Nightly_Reports=${unset:15}
                """));
        assertThat(weights("/p/{itemId}", "/p/v1.0/**", "/p/{id:[0-9]+}", "/", "Nightly_Reports"))
                .containsExactly(11, 12, 13, 14, 15);
    }

    @Test
    void keysWorkAsTypedInYaml() throws IOException {
        apply(load(new YamlPropertySourceLoader(), """
                treadle:
                  spring:
                    weights:
                      /y/{itemId}: 21
                      "[/y/v1.0/**]": 22
                      /y/{id:[0-9]+}: "23"
                      /y/a.json: 24
                """));
        assertThat(weights("/y/{itemId}", "/y/v1.0/**", "/y/{id:[0-9]+}", "/y/a.json"))
                .containsExactly(21, 22, 23, 24);
    }

    @Test
    void theFirstSourceWinsHoweverItSpellsTheKey() throws IOException {
        apply(
                new SystemEnvironmentPropertySource("variables", Map.of("TREADLE_SPRING_WEIGHTS_BATCH", "31")),
                load(new PropertiesPropertySourceLoader(), "treadle.spring.weights[/first]=32"),
                load(new YamlPropertySourceLoader(), "treadle.spring.weights: {batch: 1, /first: bad}"));
        assertThat(weights("batch", "/first")).containsExactly(31, 32);
    }

    @Test
    void aColonThatCutsAKeyIsPointedOut() {
        assertThatThrownBy(() ->
                        apply(load(new PropertiesPropertySourceLoader(), "treadle.spring.weights./{id:[0-9]+}=5")))
                .hasMessageContaining("write a colon in a key as \\:");
    }

    @ParameterizedTest
    @CsvSource({
        "weights./a, 0, from 1 to 10000",
        "weights./a, 10001, from 1 to 10000",
        "weights./a, heavy, whole number",
        "weights[], 5, must not be blank",
        "probes.weight, -1, from 1 to 10000",
        "shedding.retry-after, 500ms, whole seconds",
        "shedding.retry-after, -1, 0 or more"
    })
    void aBadValueStopsTheStartAndNamesItsProperty(String key, String value, String reason) {
        runner.withPropertyValues("treadle.spring." + key + "=" + value)
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll("treadle.spring." + key, reason));
    }

    @Test
    void byDefaultNothingIsShedOrExposed() {
        runner.run(context -> {
            assertThat(context.getBean(TreadleProperties.class).shedding())
                    .isEqualTo(new TreadleProperties.Shedding(false, Duration.ofSeconds(1)));
            assertThat(context)
                    .hasSingleBean(MappedInterceptor.class)
                    .doesNotHaveBean(DoctorEndpoint.class)
                    .doesNotHaveBean(DumpEndpoint.class);
        });
    }

    @Test
    void endpointsFollowActuatorsAccessRules() {
        runner.withPropertyValues(
                        "management.endpoints.web.exposure.include=*", "management.endpoint.treadledump.access=NONE")
                .run(context ->
                        assertThat(context).hasSingleBean(DoctorEndpoint.class).doesNotHaveBean(DumpEndpoint.class));
    }

    @Test
    void anApplicationsOwnBinderIsKept() {
        runner.withBean("own", TreadleMetrics.class, TreadleMetrics::new)
                .run(context ->
                        assertThat(context).getBeanNames(TreadleMetrics.class).containsExactly("own"));
    }

    @Test
    void canBeTurnedOff() {
        runner.withPropertyValues("treadle.spring.enabled=false")
                .run(context -> assertThat(context).doesNotHaveBean(MappedInterceptor.class));
    }

    @Test
    void everyPropertyHasMetadata() throws IOException {
        String metadata = Files.readString(Path.of("target/classes/META-INF/spring-configuration-metadata.json"));
        for (String name : List.of(
                "enabled", "weights", "probes.weight", "probes.routes", "shedding.enabled", "shedding.retry-after")) {
            assertThat(metadata).containsPattern("\"treadle.spring." + name + "\",[^}]*\"description\"");
        }
    }

    private static PropertySource<?> load(PropertySourceLoader loader, String text) throws IOException {
        return loader.load(text, new ByteArrayResource(text.getBytes(UTF_8))).getFirst();
    }

    private static void apply(PropertySource<?>... sources) {
        var environment = new StandardEnvironment();
        for (PropertySource<?> source : sources)
            environment.getPropertySources().addLast(source);
        Weights.read(environment).apply();
    }

    private static Stream<Integer> weights(String... groups) {
        return Stream.of(groups).map(name -> SchedulingGroup.named(name).weight());
    }
}
