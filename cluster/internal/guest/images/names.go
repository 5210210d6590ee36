package images

import (
	"slices"
	"strconv"
	"strings"
)

// otherOfficial lists official images that have no model, so that none is taken for a misspelling of another.
var otherOfficial = strings.Fields(`adminer almalinux alt amazoncorretto amazonlinux archlinux bash caddy cassandra centos cirros
	composer consul couchbase couchdb dart docker drupal eclipse-mosquitto eclipse-temurin elasticsearch elixir erlang fedora flink fluentd
	gcc ghost golang gradle groovy haproxy haskell haxe hello-world hitch hylang influxdb irssi jenkins jetty joomla jruby julia kibana kong
	logstash mariadb matomo maven mediawiki memcached mongo mongo-express mono nats neo4j nextcloud node odoo openjdk oraclelinux percona
	perl photon php phpmyadmin plone pypy python rabbitmq redmine registry rethinkdb rockylinux ros ruby rust silverpeas sl solr sonarqube
	spark storm swift telegraf tomcat tomee traefik unit valkey varnish vault wordpress xwiki zookeeper`)

// variantWords are what the tags of the built-in images are made of, besides versions.
var variantWords = strings.Fields(`latest stable mainline edge rolling devel testing unstable oldstable sid experimental backports lts innovation
	alpine slim perl otel musl glibc uclibc ubuntu debian oracle oraclelinux ol bit rc beta
	wheezy jessie stretch buster bullseye bookworm trixie forky trusty xenial bionic focal jammy lunar mantic noble oracular plucky questing resolute`)

// isMisspelled reports whether an official image's name is one slip of the fingers away from a real one.
func isMisspelled(ref Reference) bool {
	name := official(ref)
	if name == "" || slices.Contains(otherOfficial, name) {
		return false
	}
	isNear := func(real string) bool { return len(real) > 3 && isOneSlipApart(name, real) }
	return slices.ContainsFunc(builtinNames(), isNear) || slices.ContainsFunc(otherOfficial, isNear)
}

// isOneSlipApart holds if a letter is missing, added or wrong, or two neighbours are swapped.
func isOneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

// versions bounds the numbers in an image's tags, with some years of room to grow.
type versions struct{ lowestMajor, major, minor, patch int }

// hasTag reports whether the image could have a tag: a version within its range, variants, or both.
func (b *builtin) hasTag(tag string) bool {
	if b.ofKubernetes {
		version, _, _ := strings.Cut(strings.TrimPrefix(tag, "v"), "-")
		return tag == "" || b.versions.contain(version)
	}
	for i, part := range strings.FieldsFunc(tag, func(r rune) bool { return r == '-' }) {
		word := strings.Trim(part, "0123456789.")
		if word == "" && i == 0 && !b.versions.contain(part) || word != "" && !slices.Contains(variantWords, word) {
			return false
		}
	}
	return true
}

func (v versions) contain(version string) bool {
	limits := []int{v.major, v.minor, v.patch}
	for i, part := range strings.Split(version, ".") {
		number, err := strconv.Atoi(part)
		if isDate := i == 0 && len(part) == len("20060102"); isDate {
			continue
		}
		if err != nil || i >= len(limits) || number > limits[i] || i == 0 && number < v.lowestMajor {
			return false
		}
	}
	return true
}
