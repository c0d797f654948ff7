import assert from 'node:assert/strict';
import iconv from 'iconv-lite';
import { webFetchTool } from '../../../src/tools/web-fetch.ts';
import { useWebToolsFixture } from '../../support/web-tools-fixture.js';
import { parseUntrustedText } from '../../support/results/result-parsers.js';

describe('text encodings', () => {
  const tools = useWebToolsFixture();

  async function assertDecoded(text, encoding, contentType, options) {
    const body = iconv.encode(text, encoding, options);
    const url = tools.server.addRoute('/file', { body, headers: { 'content-type': contentType } });
    assert.equal(parseUntrustedText(await tools.runTool(webFetchTool, { urls: [url] })), text);
  }

  for (const [encoding, text] of [
    ['utf-8', 'São'],
    ['windows-1252', 'Café'],
    ['windows-1252', 't;25°C'],
    ['windows-1252', 'item;price\n“Crème” – large;4 €'],
    ['windows-1252', '0;Forlì;Niccolò;12\n1;più;caffè;7'],
    ['windows-1252', `${'1;plain;20\n'.repeat(500)}2;Jürgen;30`],
    ['windows-1251', 'Имя;Город\nИван Петров;Москва\nАнна Смирнова;Новосибирск'],
    ['shift_jis', '日付,摘要,金額\n2024/01/05,コンビニでのお支払い,1200\n2024/01/06,給与の振り込み,300000'],
    ['gbk', '姓名,城市,备注\n张三,北京,已经付款\n李四,上海,没有发货的订单'],
    ['big5', '姓名,城市,備註\n張三,台北,已經付款\n李四,高雄,沒有出貨的訂單'],
    ['euc-kr', '이름,도시\n김철수,서울특별시\n이영희,부산광역시'],
  ]) {
    it(`decodes undeclared ${encoding}: ${JSON.stringify(text.slice(-20))}`, () =>
      assertDecoded(text, encoding, 'text/csv'));
  }

  for (const encoding of ['utf-8', 'utf-16le', 'utf-16be']) {
    it(`prefers a ${encoding} BOM to the header`, () =>
      assertDecoded('Zoë\t東京', encoding, 'text/csv; charset=iso-8859-1', { addBOM: true }));
  }

  it('reads UTF-8 with one invalid byte as UTF-8', async () => {
    const text = 'für die Größe der Straße\n'.repeat(10);
    const body = Buffer.concat([Buffer.from(text), Buffer.of(0xff), Buffer.from(';Ende')]);
    const url = tools.server.addRoute('/file', { body, headers: { 'content-type': 'text/csv' } });
    assert.equal(parseUntrustedText(await tools.runTool(webFetchTool, { urls: [url] })), `${text}\ufffd;Ende`);
  });

  it('prefers a declared charset to the detected one', () => assertDecoded('Да', 'koi8-r', 'text/csv; charset=koi8-r'));

  it('ignores a <meta> tag outside HTML', async () => {
    for (const contentType of ['text/csv', 'text/plain', 'application/json', 'application/octet-stream', ''])
      await assertDecoded('<meta charset=koi8-r>,Zoë', 'utf-8', contentType);
  });

  it('uses the encoding of an XML declaration, and ignores a later <meta> tag', () =>
    assertDecoded('<?xml version="1.0" encoding="koi8-r"?><meta charset="gbk"/>Да', 'koi8-r', 'application/xml'));
});
