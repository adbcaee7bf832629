package dev.treadle.spring;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Set;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.convert.DurationUnit;

/** The starter's properties, but for the {@link Weights}. */
@ConfigurationProperties("treadle.spring")
record TreadleProperties(
        @DefaultValue Probes probes, @DefaultValue Shedding shedding) {
    /**
     * Health probes, which are never shed.
     *
     * @param weight Weight of each health probe's route, from 1 to 10,000.
     * @param routes Patterns of your own routes that are probes. Actuator's health endpoint always is one.
     */
    record Probes(
            @DefaultValue("1000") int weight, @DefaultValue Set<String> routes) {
        Probes {
            Weights.check("treadle.spring.probes.weight", weight);
        }
    }

    /**
     * Refusing requests.
     *
     * @param enabled Whether to answer 503 while a route's group is overloaded.
     * @param retryAfter What Retry-After says in such an answer, in whole seconds.
     */
    record Shedding(
            @DefaultValue("false") boolean enabled,

            @DefaultValue("1s") @DurationUnit(ChronoUnit.SECONDS)
            Duration retryAfter) {
        Shedding {
            if (retryAfter.isNegative() || retryAfter.toNanosPart() != 0) {
                throw new InvalidConfigurationPropertyValueException(
                        "treadle.spring.shedding.retry-after", retryAfter, "It must be whole seconds, 0 or more.");
            }
        }
    }
}
