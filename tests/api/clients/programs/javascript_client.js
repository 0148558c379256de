// Uses a server through Elastic's JavaScript client. Arguments: URL [CA_FILE API_KEY].
'use strict'
const assert = require('node:assert/strict')
const fs = require('node:fs')
const { Client } = require('@elastic/elasticsearch')

const index = 'parcels'
const parcels = Array.from({ length: 1200 }, (_, number) => (
  { number, depot: `depot ${number % 7}`, note: number % 3 ? 'left at the door' : 'fragile glass' }))
const byNumber = (a, b) => a.number - b.number

async function checkBulk (client) {
  await client.indices.create({
    index,
    settings: { number_of_shards: 2 },
    mappings: { properties: { number: { type: 'long' }, depot: { type: 'keyword' } } }
  })
  const dropped = []
  const result = await client.helpers.bulk({
    datasource: [...parcels, { number: 'many' }],
    onDocument: parcel => ({ index: { _index: index, _id: `a/b ${parcel.number}` } }),
    onDrop: item => dropped.push([item.status, item.error.type, item.document]),
    flushBytes: 10000,
    concurrency: 3,
    wait: 1,
    refreshOnCompletion: index
  })
  assert.equal(result.successful, parcels.length)
  assert.deepEqual(dropped, [[400, 'document_parsing_exception', { number: 'many' }]])
  assert.equal((await client.count({ index })).count, parcels.length)
}

async function checkDocuments (client) {
  const id = 'a/b 5'
  const { _source, _seq_no: seqNo, _primary_term: term } = await client.get({ index, id })
  assert.deepEqual(_source, parcels[5])
  const update = { index, id, doc: { note: 'lost' }, if_seq_no: seqNo, if_primary_term: term }
  assert.equal((await client.update(update)).result, 'updated')
  await assert.rejects(client.update(update),
    error => error.body.error.type === 'version_conflict_engine_exception')
  await client.delete({ index, id })
  assert.equal(await client.exists({ index, id }), false)
}

async function checkSearches (client) {
  const query = { match: { note: 'glass' } }
  const found = await client.helpers.search({ index, query, sort: 'number', size: 2 })
  assert.deepEqual(found, [0, 3].map(number => ({ _id: `a/b ${number}`, ...parcels[number] })))
  assert.deepEqual(await client.helpers.search({ index, query: { match: { note: 'tin' } } }), [])

  const scrolled = []
  for await (const parcel of client.helpers.scrollDocuments({ index, size: 500 })) {
    scrolled.push(parcel)
  }
  assert.deepEqual(scrolled.sort(byNumber), parcels)

  const batch = client.helpers.msearch({ operations: 2 })
  const [good, bad] = await Promise.allSettled(
    [batch.search({ index }, { query }), batch.search({ index: 'absent' }, { query })])
  batch.stop()
  assert.equal(good.value.body.hits.total.value, parcels.length / 3)
  assert.equal(bad.reason.body.error.type, 'index_not_found_exception')
}

async function checkTables (client) {
  const columns = { index, h: ['index', 'docs.count'] }
  assert.equal(await client.cat.indices(columns), `${index} ${parcels.length}\n`)
  assert.deepEqual(await client.cat.indices({ ...columns, format: 'json' }),
    [{ index, 'docs.count': `${parcels.length}` }])
}

async function main (node, caFile, apiKey) {
  const login = apiKey && { auth: { apiKey }, tls: { ca: fs.readFileSync(caFile) } }
  const client = new Client({ node, compression: true, ...login })
  assert.equal(await client.ping(), true)
  assert.match((await client.info()).version.number, /^9\./)
  if (apiKey) {
    const stranger = new Client({ node, ...login, auth: { apiKey: { id: 'no', api_key: 'key' } } })
    await assert.rejects(stranger.info(), { statusCode: 401 })
    await stranger.close()
  }
  await checkBulk(client)
  await checkSearches(client)
  await checkTables(client)
  await checkDocuments(client)
  await client.close()
}

// A promise that never settles would end the process quietly.
process.exitCode = 1
main(...process.argv.slice(2)).then(() => { process.exitCode = 0 })
